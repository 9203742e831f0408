package sweep_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"gpusim/simlib/sweep"
)

func ExampleRun() {
	amdahl := func(_ context.Context, p sweep.Point) (float64, error) {
		serial, cores := p.Float("serial"), p.Float("cores")
		if cores > 64 {
			return 0, errors.New("no such machine")
		}
		return 1 / (serial + (1-serial)/cores), nil
	}
	space := sweep.Grid(sweep.Values("serial", 0.1), sweep.Geometric("cores", 4, 256, 4))
	result, err := sweep.Run(context.Background(), space, amdahl, &sweep.Settings{Outputs: []string{"speedup"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
	// Output:
	// serial  cores  speedup  error
	//    0.1      4  3.07692
	//    0.1     16      6.4
	//    0.1     64  8.76712
	//    0.1    256      NaN  no such machine
	// Warning: 1 of 4 runs failed, the first at serial=0.1 cores=256: no such machine
}

func ExampleLatinHypercube() {
	space := sweep.LatinHypercube(100, sweep.LogUniform("latency_s", 1e-6, 1e-3), sweep.Values("nodes", 2, 4))
	points, err := space.Points(0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(points.Names(), points.Col("nodes").Mean())
	// Output: [latency_s nodes] 3
}
