package e2e

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gpusim/internal/testenv"
)

func TestKernelsShareAColdCacheAfterAKilledBuild(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("GPUSIM_CACHE=" + u.path("cache"))
	nb := u.goNotebook("a.ipynb", "6 * 7")
	killed := u.start(gpusim, "run", nb)
	testenv.Eventually(t, "the build is half-way", func() bool {
		archives, _ := filepath.Glob(u.path("cache/builds/*/archives/*.a"))
		return len(archives) > 10 || killed.ended()
	})
	if killed.signal(syscall.SIGKILL); strings.Contains(killed.stdout.String(), "42") {
		t.Fatal("the build had ended before it was killed")
	}
	for _, p := range []*process{u.start(gpusim, "run", nb), u.start(gpusim, "run", nb), u.start(gpusim, "run", nb)} {
		p.exits(0).says("42")
	}
}
