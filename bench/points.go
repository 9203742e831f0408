package main

import (
	"context"
	"fmt"
	"time"

	"gpusim/simlib/sweep"
)

func init() {
	benchmarks["points"] = benchmark{"a sweep of a million trivial points (target: under 2 s)", benchPoints}
}

func benchPoints([]string) error {
	start, cpu := time.Now(), cpuTime()
	space := sweep.Grid(sweep.Range("a", 1, 1000, 1), sweep.Range("b", 1, 1000, 1))
	r, err := sweep.Run(context.Background(), space, func(_ context.Context, p sweep.Point) (float64, error) {
		return p.Float("a") * p.Float("b"), nil
	}, nil)
	if err != nil {
		return err
	}
	wall, used := time.Since(start), cpuTime()-cpu
	if sum := r.Frame().Col("value").Sum(); sum != 500500*500500 {
		return fmt.Errorf("the products sum to %g, not 500500²", sum)
	}
	fmt.Printf("rows=%d wall_s=%.3f cpu_s=%.3f\n", r.Frame().Nrow(), wall.Seconds(), used.Seconds())
	return nil
}
