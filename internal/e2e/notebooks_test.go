package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gpusim/datasets"
	"gpusim/internal/testenv"
)

func eachNotebook(t *testing.T, test func(t *testing.T, path string)) {
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join(testenv.Root(), "notebooks", "*.ipynb"))
	if len(paths) == 0 {
		t.Fatalf("no notebooks: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".ipynb"), func(t *testing.T) {
			t.Parallel()
			test(t, path)
		})
	}
}

func TestNotebooksAreCommittedWithOutputs(t *testing.T) {
	eachNotebook(t, func(t *testing.T, path string) {
		if lacked := lackedDataset(t, path); lacked != "" {
			t.Errorf("it was run without its data: %s", lacked)
		}
		showing := 0
		for i, c := range codeCells(t, path) {
			if c.Count != i+1 {
				t.Errorf("code cell %d is numbered %d; run gpusim run on the notebook, with -o naming itself", i+1, c.Count)
			}
			if private := regexp.MustCompile(`(^|[\s"(])/(root|home|Users|work|tmp)/\S+`).FindString(c.shown()); private != "" {
				t.Errorf("In[%d] shows a path of the machine that ran it: %s", c.Count, private)
			}
			for _, o := range c.Outputs {
				showing++
				if o.Ename != "" {
					t.Errorf("In[%d] failed: %s", c.Count, o.Ename)
				}
			}
		}
		if showing == 0 {
			t.Error("it has no outputs")
		}
	})
}

// Each notebook runs with no network. One that wants a public dataset must say
// so and go on, and is then run again with the dataset.
func TestNotebooksRun(t *testing.T) {
	eachNotebook(t, func(t *testing.T, path string) {
		u := newUser(t)
		u.copyCourse()
		args := []string{"run", filepath.Join("notebooks", filepath.Base(path)), "-o", "out.ipynb"}
		u.run(gpusim, args...)
		if u.refused.Swap(0) == 0 {
			return
		}
		if lackedDataset(t, u.path("out.ipynb")) == "" {
			t.Error("it does not show the error that says where to get its dataset")
		}
		u.setenv("GPUSIM_DATA=" + testenv.Shared(t, "data/mirror"))
		u.run(gpusim, args...)
		if lacked := lackedDataset(t, u.path("out.ipynb")); lacked != "" || u.refused.Load() > 0 {
			t.Errorf("with GPUSIM_DATA it made %d requests to the network, and showed %q", u.refused.Load(), lacked)
		}
	})
}

var unavailable = regexp.MustCompile(`dataset \S+ is ` + datasets.ErrUnavailable.Error())

// lackedDataset returns a notebook's first complaint that a public dataset cannot be fetched.
func lackedDataset(t *testing.T, path string) string {
	t.Helper()
	for _, c := range codeCells(t, path) {
		if complaint := unavailable.FindString(c.shown()); complaint != "" {
			return complaint
		}
	}
	return ""
}

func TestReadmeExample(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.copyCourse()
	code := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(testenv.Read(t, filepath.Join(testenv.Root(), "README.md")))[1]
	u.run(gpusim, "run", u.goNotebook("notebooks/readme.ipynb", strings.Split(code, "\n\n")...)).says("*n^3", "[plot", "at n = 4096 (90% interval")
}
