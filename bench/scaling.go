package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"gpusim/simlib/fit"
	"gpusim/simlib/forecast"
	"gpusim/simlib/frame"
)

func init() {
	benchmarks["scaling"] = benchmark{"[DIR] forecast.Scaling on 37 strong-scaling series and sparta-weak (targets: median 22%, coverage 80%)", benchScaling}
	benchmarks["scaling-synthetic"] = benchmark{"forecast.Scaling on synthetic series, some of which follow none of its laws", benchSyntheticScaling}
}

// A heldOut gathers forecasts of the two largest counts of many series.
type heldOut struct {
	errs, amdahl []float64 // each series' mean error
	misses       []float64 // each point's |ln(predicted/measured)|
	scores       []float64 // each point's interval score
	covered      float64
	seconds      float64
}

// intervalScore is Gneiting and Raftery's score of a 90% interval: its width, plus
// twenty times the distance by which it misses.
func intervalScore(low, high, y float64) float64 { return high - low + 20*max(low-y, y-high, 0) }

// add forecasts the medians at the two largest counts from the other rows of d.
func (h *heldOut) add(d fit.Data, s *forecast.Settings) error {
	ctx := context.Background()
	counts := slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.X...))))
	if len(counts) < 5 {
		return nil
	}
	cut := counts[len(counts)-3]
	small := d.Where(func(x []float64) bool { return x[0] <= cut })
	large := d.Where(func(x []float64) bool { return x[0] > cut }).Medians()
	start := cpuTime()
	r, err := forecast.Scaling(ctx, small, s)
	h.seconds += (cpuTime() - start).Seconds()
	if err != nil {
		return err
	}
	score, err := r.Score(ctx, large)
	if err != nil {
		return err
	}
	h.errs, h.covered = append(h.errs, score.MeanError), h.covered+2*score.Coverage
	amdahl, amdahlError := fitAmdahl(small.Medians(), r.Weak), 0.0
	for i, p := range score.Predictions {
		h.misses = append(h.misses, math.Abs(math.Log(p.Value/large.Y[i])))
		h.scores = append(h.scores, intervalScore(math.Log(p.Low), math.Log(p.High), math.Log(large.Y[i])))
		amdahlError += math.Abs(amdahl(large.X[i][0])/large.Y[i]-1) / 2
	}
	h.amdahl = append(h.amdahl, amdahlError)
	return nil
}

// fitAmdahl fits a + b/p, or a + b·p for weak scaling, by relative least squares
// with neither constant below zero.
func fitAmdahl(d fit.Data, weak bool) func(p float64) float64 {
	term := func(p float64) float64 {
		if weak {
			return p
		}
		return 1 / p
	}
	var xs, weights []float64
	for i, y := range d.Y {
		xs, weights = append(xs, term(d.X[i][0])), append(weights, 1/(y*y))
	}
	a, b := stat.LinearRegression(xs, d.Y, weights, false)
	if a < 0 {
		a, b = stat.LinearRegression(xs, d.Y, weights, true)
	} else if b < 0 {
		a, b = stat.Mean(d.Y, weights), 0
	}
	return func(p float64) float64 { return a + b*term(p) }
}

// print also gives the score of the best band of one width about the same
// forecasts, chosen with the answers in view.
func (h *heldOut) print(label string) {
	constant := math.Inf(1)
	for _, half := range h.misses { // the score is piecewise linear, with corners at the misses
		total := 0.0
		for _, miss := range h.misses {
			total += intervalScore(-half, half, miss)
		}
		constant = min(constant, total/float64(len(h.misses)))
	}
	fmt.Printf("%s series=%d median_pct=%.1f mean_pct=%.1f amdahl_median_pct=%.1f coverage_pct=%.1f interval_score=%.3f constant_band_score=%.3f cpu_ms_per_series=%.0f\n",
		label, len(h.errs), 100*middle(h.errs), 100*stat.Mean(h.errs, nil), 100*middle(h.amdahl), 100*h.covered/float64(len(h.scores)),
		stat.Mean(h.scores, nil), constant, 1000*h.seconds/float64(len(h.errs)))
}

func (h *heldOut) join(other heldOut) {
	h.errs, h.amdahl = append(h.errs, other.errs...), append(h.amdahl, other.amdahl...)
	h.misses, h.scores = append(h.misses, other.misses...), append(h.scores, other.scores...)
	h.covered, h.seconds = h.covered+other.covered, h.seconds+other.seconds
}

// strongSeries reads a file's series as times; a rate is inverted.
func strongSeries(path, y, x string, by ...string) ([]fit.Data, error) {
	df, err := frame.Read(path, frame.OnWarning(nil))
	if err != nil {
		return nil, err
	}
	groups, err := fit.FromGroups(df, by, y, x)
	for i, d := range groups.Data {
		if d.Unit().IsRate() {
			groups.Data[i].YName = "time_s"
			for j, rate := range d.Y {
				d.Y[j] = 1 / rate
			}
		}
	}
	return groups.Data, err
}

func benchScaling(args []string) error {
	dir := filepath.Join("..", "shared", "data", "tidy")
	if len(args) > 0 {
		dir = args[0]
	}
	stack, err1 := strongSeries(filepath.Join(dir, "stackhpc-strong.csv"), "time_s", "nodes", "system", "network_stack", "app", "case")
	lanl, err2 := strongSeries(filepath.Join(dir, "lanl-node-strong.csv"), "fom_work_per_s", "cores", "app", "case")
	if err := errors.Join(err1, err2); err != nil {
		return fmt.Errorf("%w\ngive the folder that holds stackhpc-strong.csv, lanl-node-strong.csv and sparta-weak.csv", err)
	}
	for _, repeats := range []string{"medians", "kept"} {
		var all heldOut
		for i, series := range [][]fit.Data{stack, lanl} {
			var source heldOut
			for _, d := range series {
				if repeats == "medians" {
					d = d.Medians()
				}
				if err := source.add(d, nil); err != nil {
					return err
				}
			}
			source.print("repeats=" + repeats + " source=" + []string{"stackhpc", "lanl"}[i])
			all.join(source)
		}
		all.print("repeats=" + repeats + " source=all")
	}
	return benchSparta(filepath.Join(dir, "sparta-weak.csv"))
}

func benchSparta(path string) error {
	ctx := context.Background()
	df, err := frame.Read(path)
	if err != nil {
		return err
	}
	// One 128-node run had a smaller problem than a single node's.
	if df, err = frame.Filter(df, func(r frame.Row) bool { return r.Float("particles")/r.Float("nodes") > 1e8 }); err != nil {
		return err
	}
	d, err := fit.From(df, "wall_time_s", "nodes")
	if err != nil {
		return err
	}
	r, err := forecast.Scaling(ctx, d.Where(func(x []float64) bool { return x[0] <= 64 }), &forecast.Settings{Weak: true})
	if err != nil {
		return err
	}
	s, err := r.Score(ctx, d.Where(func(x []float64) bool { return x[0] > 64 }).Medians())
	if err != nil {
		return err
	}
	for i, p := range s.Predictions {
		y := s.Data.Y[i]
		fmt.Printf("source=sparta-weak nodes=%.0f measured_s=%.0f predicted_s=%.0f low_s=%.0f high_s=%.0f error_pct=%.1f inside=%t\n",
			s.Data.X[i][0], y, p.Value, p.Low, p.High, 100*(p.Value/y-1), y >= p.Low && y <= p.High)
	}
	return nil
}

// syntheticCosts give the cost of a unit of work at a count p, for an overhead of
// about size at the count last. The later ones follow none of Scaling's laws.
var syntheticCosts = []struct {
	name string
	cost func(p, last, size float64) float64
}{
	{"amdahl", func(p, last, size float64) float64 { return 1 + size*p/last }},
	{"universal", func(p, last, size float64) float64 { return 1 + size*p/last*(2+p/last)/3 }},
	{"halo", func(p, last, size float64) float64 { return 1 + size*(0.8*math.Sqrt(p/last)+0.2*p/last) }},
	{"power", func(p, last, size float64) float64 { return math.Pow(p, math.Log1p(size)/math.Log(last+4)) }},
	{"saturation", func(p, last, size float64) float64 { x := 2 * size * p / last; return math.Cbrt(1 + x*x*x) }},
	{"cache", func(p, last, size float64) float64 { return 1 + 0.5/(1+9*p*p/(last*last)) + size*p/last/2 }},
	{"second-switch", func(p, last, size float64) float64 {
		return 1 + size*math.Sqrt(p/last)*(1+min(1, math.Floor(p/last/1.5)))
	}},
	{"weak-tree", func(p, last, size float64) float64 { return 1 + size/2*math.Log2(p)/math.Log2(last) }},
	{"weak-mesh", func(p, last, size float64) float64 { return 1 + size/2*math.Pow(p/last, 0.4) }},
}

func benchSyntheticScaling([]string) error {
	const trials = 40
	random := rand.New(rand.NewPCG(1, 2))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	var all heldOut
	for _, family := range syntheticCosts {
		var h heldOut
		weak := strings.HasPrefix(family.name, "weak")
		for range trials {
			counts, repeats, size, noise := 3+random.IntN(5), 1+random.IntN(3), between(0.05, 1.5), between(0.005, 0.08)
			wild := random.IntN(5 * counts * repeats) // one series in five has a wild run
			d := fit.Data{YName: "time_s", XNames: []string{"nodes"}}
			for i := range (counts + 2) * repeats {
				p := math.Exp2(float64(i / repeats))
				t := family.cost(p, math.Exp2(float64(counts-1)), size) * math.Exp(noise*random.NormFloat64())
				if !weak {
					t /= p
				}
				if i == wild && i < counts*repeats {
					t *= between(1.5, 4)
				}
				d.X, d.Y = append(d.X, []float64{p}), append(d.Y, t)
			}
			if err := h.add(d, &forecast.Settings{Weak: weak}); err != nil {
				return err
			}
		}
		h.print("family=" + family.name)
		all.join(h)
	}
	all.print("family=all")
	return nil
}
