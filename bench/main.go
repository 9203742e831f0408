// Command bench measures gpusim against its speed, memory and accuracy targets.
// Run it from the repository's root; with no arguments it lists what it measures.
package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"
)

// A benchmark prints its figures as name=value pairs.
type benchmark struct {
	usage string // arguments, then what it measures
	run   func(args []string) error
}

// benchmarks is filled by the init function of each benchmark's file.
var benchmarks = map[string]benchmark{}

func main() {
	registerSweeps()
	if len(os.Args) < 2 || benchmarks[os.Args[1]].run == nil {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench NAME [ARGUMENTS]")
		for _, name := range slices.Sorted(maps.Keys(benchmarks)) {
			fmt.Fprintf(os.Stderr, "  %-10s %s\n", name, benchmarks[name].usage)
		}
		os.Exit(2)
	}
	if err := benchmarks[os.Args[1]].run(os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// cpuTime returns the user and system time that this process has used.
func cpuTime() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // fails only on bad arguments
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}
