package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestRunWorksInTheNotebooksFolder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("my study/n.txt", "21")
	nb := u.notebook("my study/a.ipynb", "gophernotes", "",
		`text, err := os.ReadFile("n.txt")`+"\n"+`n, err := strconv.Atoi(string(text))`,
		"[skip-execution] n = 0", "", `[raises-exception] panic("meant")`, `fmt.Fprintln(os.Stderr, "note")`+"\n2 * n")
	before := u.read(nb)
	p := u.run(gpusim, "run", nb, "-o", "out.ipynb").says("meant", "note")
	if p.stdout.String() != "42\n" || u.read(nb) != before {
		t.Errorf("printed %q; the notebook itself is unchanged: %t", &p.stdout, u.read(nb) == before)
	}
	u.checkSaved("out.ipynb", "1:", "0:", "0:", "2: [panic]", "3: note\n42")
}

func TestRunStopsAtAFailureAndSavesTheOutputs(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	nb := u.goNotebook("a.ipynb", "1 + 1", `fmt.Println("so far")`+"\n"+`panic("no more")`, "3")
	u.start(gpusim, "run", nb, "-o", nb).exits(1).says("no more", "gpusim: In[2] failed")
	u.checkSaved(nb, "1: 2", "2: so far\n[panic]", "0:")
}

func TestInterruptedRunSavesTheOutputs(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	nb := u.goNotebook("a.ipynb", `[raises-exception] fmt.Println("looping")`+"\nfor {}", "2")
	p := u.start(gpusim, "run", nb, "-o", "out.ipynb").says("looping")
	if err := p.cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	p.exits(1).says("In[1] failed")
	u.checkSaved("out.ipynb", "1: looping\n[interrupted]", "0:")
}

// parameterCells show whether parameters arrive with the types of their defaults.
var parameterCells = []string{
	`[parameters] n, scale, device, fast := 1, 0.5, "none", false`,
	`fmt.Printf("%d %.1f %q %t", n, scale, device, fast)`,
}

func TestRunSetsParameters(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	nb := u.goNotebook("a.ipynb", parameterCells...)
	u.run(gpusim, "run", nb, "-o", nb, "-p", "n=8", "-p", "scale=2", "-p", `device=a="b", c`, "-p", "fast=true")
	u.checkSaved(nb, "1:", "2:", `3: 8 2.0 "a=\"b\", c" true`)

	// A second run replaces the first one's parameters.
	u.run(gpusim, "run", nb, "-o", nb, "-p", "device=007", "-p", "sclae=3").says("sclae overrides nothing")
	u.checkSaved(nb, "1:", "2:", `3: 1 0.5 "007" false`)

	u.start(gpusim, "run", nb, "-p", "n=many").exits(1).says("n has type int")
}

func TestRunRefusesBadArgumentsBeforeRunning(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.goNotebook("a.ipynb", "!touch ran")
	u.notebook("python.ipynb", "python3", "python", "!touch ran")
	u.write("runs.csv", "n,time_s\n")
	for args, want := range map[string]string{
		"":                            "usage: gpusim run NOTEBOOK",
		"absent.ipynb":                "absent.ipynb: no such file",
		"runs.csv":                    "runs.csv is not a notebook",
		"python.ipynb":                `for the kernel "python3"`,
		"a.ipynb -p n":                "write -p n=VALUE",
		"a.ipynb -p a-b=1":            "not a Go identifier",
		"a.ipynb -o absent/out.ipynb": "its folder: no such file",
		"a.ipynb -o runs.csv/out":     "its folder: not a directory",
		"a.ipynb -o .":                "it is a folder",
		"a.ipynb --outptu x":          "see gpusim run --help",
	} {
		u.start(gpusim, strings.Fields("run "+args)...).exits(1).says(want)
	}
	if u.has("ran") {
		t.Error("a cell ran")
	}
}
