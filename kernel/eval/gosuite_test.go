package eval_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gpusim/internal/celltest"
	"gpusim/internal/testenv"
)

// TestGoSuite compares every twenty-fifth program in Go's own test folder with
// go run. The benchmark gosuite compares them all.
func TestGoSuite(t *testing.T) {
	t.Parallel()
	dir, programs, err := celltest.GoSuite()
	if err != nil || len(programs) == 0 {
		testenv.Missing(t, "needs the test folder of the Go installation")
	}
	known, err := os.ReadFile("testdata/gosuite-differences.txt")
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(programs); i += 25 {
		t.Run(programs[i], func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(dir, programs[i])
			want, err := celltest.GoRun(path)
			if err != nil {
				t.Skip("it fails with go run: ", err)
			}
			for way, split := range celltest.Ways {
				if strings.Contains(string(known), "\n"+programs[i]+" "+way+"\n") {
					continue
				}
				if difference := celltest.Compare(path, split, want); difference != "" {
					t.Errorf("%s: %s", way, difference)
				}
			}
		})
	}
}
