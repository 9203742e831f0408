// Package device calibrates a GPU and not one task, so that it can predict work
// that never ran on it.
//
// Where a kernel's flop and bytes are known, [Calibrate] fits each device's own
// constants, predicts GPUs known only by their vendor figures, and ranks devices
// for a workload. Where nothing is known of a kernel but its times on other
// devices, [Transfer] carries those over. Times are in seconds.
package device

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"gpusim/simlib/frame"
	"gpusim/simlib/grid"
	"gpusim/simlib/unit"
)

// Work is what one launch of a single-precision kernel asks of a device.
type Work struct {
	// Blocks is the number of blocks of threads, which are all alike.
	Blocks float64
	// Flop is the arithmetic of all the blocks.
	Flop float64
	// Bytes is the data that the kernel reads and writes, each byte counted once.
	Bytes float64
	// Loads is the bytes that all the blocks load into their tiles, counted each
	// time. It is 0 for a kernel that reads its data once.
	Loads float64
}

func (w Work) check() error {
	if sum := w.Blocks + w.Flop + w.Bytes + w.Loads; !(w.Blocks >= 1 && min(w.Flop, w.Bytes, w.Loads) >= 0 && w.Flop+w.Bytes > 0) || math.IsInf(sum, 0) {
		return fmt.Errorf("the work %+v needs at least one block, some flop or bytes, and no negative or infinite figure", w)
	}
	return nil
}

// A Shape is a batch of products of M×K by K×N matrices in single precision.
type Shape struct {
	// Batch is the number of products in one launch; 0 means 1.
	Batch, M, N, K int
	// Weight is how often a workload runs the shape; 0 means once.
	Weight float64
}

// tile is the side of the part of a product that one block computes.
const tile = 64

// Work returns the shape's work when each block computes a 64×64 tile. A tile that
// overhangs the matrix costs as much as a full one.
func (s Shape) Work() Work {
	batch, m, n, k := float64(max(s.Batch, 1)), float64(s.M), float64(s.N), float64(s.K)
	if s.Batch < 0 || min(m, n, k) < 1 {
		return Work{}
	}
	blocks := batch * math.Ceil(m/tile) * math.Ceil(n/tile)
	return Work{Blocks: blocks, Flop: blocks * 2 * tile * tile * k, Bytes: 4 * batch * (m*k + k*n + m*n), Loads: blocks * 4 * 2 * tile * k}
}

// String gives the shape as batch × m × n × k.
func (s Shape) String() string { return fmt.Sprintf("%d×%d×%d×%d", max(s.Batch, 1), s.M, s.N, s.K) }

// A Timing is one measured launch, without copies to or from the host.
type Timing struct {
	Device  string // the Name of a grid.GPU
	Work    Work
	Seconds float64
}

// Products takes timings of matrix products from a dataframe with the columns
// device, m, n and k, optionally batch, and the named time, which must have a unit.
func Products(df dataframe.DataFrame, time string) ([]Timing, error) {
	times, err := frame.Floats(df, time)
	if err != nil {
		return nil, err
	}
	toSeconds, err := unit.Factor(time, unit.Time)
	if err != nil {
		return nil, fmt.Errorf("device: %w", err)
	}
	devices, err := frame.Strings(df, "device")
	if err != nil {
		return nil, err
	}
	sizes := map[string][]int{"batch": slices.Repeat([]int{1}, len(times))}
	for _, name := range []string{"batch", "m", "n", "k"} {
		if name == "batch" && !slices.Contains(df.Names(), name) {
			continue
		}
		if sizes[name], err = frame.Ints(df, name); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(sizes[name], func(size int) bool { return size < 1 }); i >= 0 {
			return nil, fmt.Errorf("device: %s is %d in row %d; sizes must be at least 1", name, sizes[name][i], i+1)
		}
	}
	timings := make([]Timing, len(times))
	for i, t := range times {
		shape := Shape{Batch: sizes["batch"][i], M: sizes["m"][i], N: sizes["n"][i], K: sizes["k"][i]}
		timings[i] = Timing{devices[i], shape.Work(), t * toSeconds}
	}
	return timings, nil
}

func checkGPU(g grid.GPU) error {
	if g.Name == "" || g.SMs < 1 || !(g.Speed > 0 && g.Bandwidth > 0) || math.IsInf(g.Speed+g.Bandwidth, 0) {
		return fmt.Errorf("device: GPU %q has %d SMs, speed %v and bandwidth %v; give it a Name, SMs, Speed in flop/s and Bandwidth in bytes/s", g.Name, g.SMs, g.Speed, g.Bandwidth)
	}
	return nil
}

func checkGPUs(gpus []grid.GPU) error {
	for i, g := range gpus {
		if err := checkGPU(g); err != nil {
			return err
		}
		if slices.ContainsFunc(gpus[:i], func(h grid.GPU) bool { return h.Name == g.Name }) {
			return fmt.Errorf("device: two GPUs are named %q; give each its own name", g.Name)
		}
	}
	return nil
}
