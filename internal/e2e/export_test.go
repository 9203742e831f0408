package e2e

import (
	"strings"
	"testing"
)

func TestExportedProgramGivesTheSameResults(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("runs.csv", "n,time_s\n1,2\n2,16.1\n3,53.9\n4,128\n5,251\n")
	notebook := u.run(gpusim, "run", u.goNotebook("a.ipynb",
		`type point struct{ n int }
		func scale() int { return 2 }
		func scaled(p point) int { return p.n * scale() }
		x, grid := point{3}, "mine"
		fmt.Printf("%+v %T %d %s\n", x, x, scaled(x), grid)`,
		`func scale() int { return 10 }
		x := scaled(point{4})
		x`,
		`[raises-exception] x = undefined`,
		`[raises-exception] x++`+"\n"+`panic("half-way")`+"\n"+`x = 0`,
		`runs, err := frame.Read("runs.csv")
		data, err := fit.From(runs, "time_s", "n")
		model, err := fit.Calibrate(ctx, data, fit.Formula("a*n^3"), nil)
		fmt.Println(x, model.Predict(10))
		runs`,
		`%export study`)).stdout.String()
	u.setenv("GOSUMDB=off", "GOFLAGS=-buildvcs=false")
	u.run("go", "build", "-C", "study", "-o", u.path("program"), ".")
	program := u.run(u.path("program")).stdout.String()
	if !strings.HasPrefix(program, "{n:3} main.point 6 mine\n40\n41 200") || !strings.HasPrefix(notebook, program) || !strings.Contains(program, "53.9") {
		t.Errorf("the program printed\n%s\nand the notebook\n%s", program, notebook)
	}
}
