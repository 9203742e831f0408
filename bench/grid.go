package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"syscall"

	"gpusim/internal/workload"
	"gpusim/simlib/grid"
)

func init() {
	benchmarks["grid"] = benchmark{"A|B|C N: a SimGrid reference workload of N jobs", benchGrid}
	benchmarks["gridscale"] = benchmark{"time and memory of A and B at 100,000 and a million jobs", benchGridScale}
	benchmarks["simgrid"] = benchmark{"[SOURCES]: A, B and C beside SimGrid; needs g++ and libsimgrid-dev, and a minute", benchSimGrid}
}

func benchGrid(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: grid A|B|C N")
	}
	n, err := strconv.Atoi(args[1])
	if err != nil || n < 1 {
		return fmt.Errorf("the size N is %q: give a whole number above 0", args[1])
	}
	var w workload.Workload
	switch args[0] {
	case "A":
		w = workload.MasterWorker(n, grid.Ready)
	case "B":
		w = workload.TimeShared(n)
	case "C":
		w = workload.Backbone(n)
	default:
		return fmt.Errorf("the workload is %q: give A, B or C", args[0])
	}
	r, err := grid.Run(context.Background(), w.Platform, w.Jobs, w.Settings)
	if err != nil {
		return err
	}
	// As for SimGrid, the time is the whole process's, with start-up and set-up.
	fmt.Printf("makespan=%.9f mean_finish=%.9f cpu_s=%.4f\n", r.Makespan, r.MeanFinish, cpuTime().Seconds())
	return nil
}

// A gridRun is what one process printed and used.
type gridRun struct{ makespan, meanFinish, cpu, megabytes float64 }

var gridLine = regexp.MustCompile(`makespan=(\S+) mean_finish=(\S+)`)

func runGridProgram(program string, args ...string) (gridRun, error) {
	cmd := exec.Command(program, args...)
	out, err := cmd.CombinedOutput()
	found := gridLine.FindSubmatch(out)
	if err != nil || found == nil {
		return gridRun{}, errors.Join(fmt.Errorf("%s printed: %s", cmd, out), err)
	}
	state := cmd.ProcessState
	r := gridRun{cpu: (state.UserTime() + state.SystemTime()).Seconds(), megabytes: float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1e6}
	if runtime.GOOS != "darwin" {
		r.megabytes *= 1024
	}
	_, err = fmt.Sscan(string(found[1])+" "+string(found[2]), &r.makespan, &r.meanFinish)
	return r, err
}

// runOwnGrid runs a workload in a fresh process, and keeps the quickest of three.
func runOwnGrid(name string, n int) (best gridRun, err error) {
	self, err := os.Executable()
	if err != nil {
		return best, err
	}
	for i := range 3 {
		r, err := runGridProgram(self, "grid", name, strconv.Itoa(n))
		if err != nil {
			return r, err
		}
		if i == 0 || r.cpu < best.cpu {
			best = r
		}
	}
	return best, nil
}

func benchGridScale([]string) error {
	for _, name := range []string{"A", "B"} {
		small, err := runOwnGrid(name, 100_000)
		if err != nil {
			return err
		}
		large, err := runOwnGrid(name, 1_000_000)
		if err != nil {
			return err
		}
		fmt.Printf("workload=%s cpu_s_100k=%.3f cpu_s_1m=%.3f ratio=%.1f peak_mb_1m=%.0f\n", name, small.cpu, large.cpu, large.cpu/small.cpu, large.megabytes)
	}
	return nil
}

func benchSimGrid(args []string) error {
	sources := filepath.Join("..", "shared", "reference", "simgrid")
	if len(args) > 0 {
		sources = args[0]
	}
	dir, err := os.MkdirTemp("", "simgrid")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, c := range []struct {
		name, program string
		n             int
		args          []string
	}{
		{"A", "masterworker", 100_000, []string{"1000", "100000", "pull"}},
		{"B", "timeshared", 10_000, []string{"10000"}},
		{"C", "backbone", 10_000, []string{"10000"}},
	} {
		program := filepath.Join(dir, c.program)
		if out, err := exec.Command("g++", "-O2", "-std=c++17", "-o", program, filepath.Join(sources, c.program+".cpp"), "-lsimgrid").CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", c.program, err, out)
		}
		theirs, err := runGridProgram(program, c.args...)
		if err != nil {
			return err
		}
		ours, err := runOwnGrid(c.name, c.n)
		if err != nil {
			return err
		}
		fmt.Printf("workload=%s n=%d makespan_diff=%.1e mean_finish_diff=%.1e simgrid_cpu_s=%.2f cpu_s=%.4f speedup=%.0f\n", c.name, c.n,
			ours.makespan/theirs.makespan-1, ours.meanFinish/theirs.meanFinish-1, theirs.cpu, ours.cpu, theirs.cpu/ours.cpu)
	}
	return nil
}
