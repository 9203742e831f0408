package frame

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"gpusim/simlib/unit"
)

// Speedup adds the columns speedup and efficiency, for a problem of fixed size:
//
//	speedup = T(p₀)/T(p), efficiency = speedup·p₀/p
//
// P is the column of workers, p₀ its least value, and T(p₀) the median time
// there. Each combination of the columns in by is a series with its own p₀.
//
// In place of times, the column may hold rates: of the whole machine, as in
// steps_per_s, or of each worker, as in steps_per_s_per_node.
func Speedup(df dataframe.DataFrame, time, workers string, by ...string) (dataframe.DataFrame, error) {
	return scaling(df, time, workers, by, perWorker(unit.Of(time)))
}

// WeakSpeedup is [Speedup] for a problem that grows with the workers:
//
//	efficiency = T(p₀)/T(p), speedup = efficiency·p/p₀
func WeakSpeedup(df dataframe.DataFrame, time, workers string, by ...string) (dataframe.DataFrame, error) {
	u := unit.Of(time)
	return scaling(df, time, workers, by, !u.IsRate() || perWorker(u))
}

// scaling takes the gain over a series' start as its speed-up or as its efficiency.
func scaling(df dataframe.DataFrame, time, workers string, by []string, isEfficiency bool) (dataframe.DataFrame, error) {
	gain, growth, err := relative(df, time, workers, by)
	if err != nil {
		return fail(err)
	}
	speedup, efficiency := slices.Clone(gain), gain
	for i := range gain {
		if isEfficiency {
			speedup[i] *= growth[i]
		} else {
			efficiency[i] /= growth[i]
		}
	}
	return with(df, Column("speedup", speedup), Column("efficiency", efficiency))
}

func perWorker(u unit.Unit) bool { return u.IsRate() && strings.Count(u.Symbol, "/") > 1 }

// relative returns how many times faster each row is than the start of its
// series, and how many times as many workers it has.
func relative(df dataframe.DataFrame, time, workers string, by []string) (gain, growth []float64, err error) {
	g := GroupBy(df, by...)
	if g.err != nil {
		return nil, nil, g.err
	}
	if gain, err = positive(df, time); err != nil {
		return nil, nil, err
	}
	if growth, err = positive(df, workers); err != nil {
		return nil, nil, err
	}
	rate := unit.Of(time).IsRate()
	var starts []float64
	for _, rows := range g.rows() {
		least, base := math.Inf(1), []float64{math.NaN()}
		for _, i := range rows {
			switch {
			case math.IsNaN(gain[i]):
			case growth[i] < least:
				least, base = growth[i], []float64{gain[i]}
			case growth[i] == least:
				base = append(base, gain[i])
			}
		}
		start := median(base)
		for _, i := range rows {
			if growth[i] /= least; rate {
				gain[i] /= start
			} else {
				gain[i] = start / gain[i]
			}
		}
		if !math.IsNaN(start) {
			starts = append(starts, least)
		}
	}
	if slices.ContainsFunc(starts, func(p float64) bool { return p != 1 }) {
		slices.Sort(starts)
		warnf("speed-up and efficiency are relative to the least %q of each series, which is not always 1: %v", workers, slices.Compact(starts))
	}
	warnNotFinite("speedup", gain)
	return gain, growth, nil
}

// positive returns a column whose values are above zero and finite, or missing.
func positive(df dataframe.DataFrame, column string) ([]float64, error) {
	x, err := Floats(df, column)
	if i := slices.IndexFunc(x, func(v float64) bool { return v <= 0 || math.IsInf(v, 0) }); i >= 0 {
		return nil, fmt.Errorf("column %q holds %v in row %d, and a ratio needs finite values above zero: leave such rows out with frame.Filter", column, x[i], i)
	}
	return x, err
}

// Throughput adds a column of work over time. The column of times needs a unit,
// and name must end in a rate, such as speed_Gflop_per_s, bandwidth_GB_per_s or
// steps_per_s. Work returns a row's flop, bytes or count, with no prefix.
func Throughput(df dataframe.DataFrame, name, time string, work func(Row) float64) (dataframe.DataFrame, error) {
	times, err := positive(df, time)
	if err != nil {
		return fail(err)
	}
	toSeconds, err := unit.Factor(time, unit.Time)
	if err != nil {
		return fail(err)
	}
	rate := unit.Of(name)
	if !rate.IsRate() {
		return fail(fmt.Errorf("%q does not end in a rate: name it as in %q or %q", name, name+"_per_s", name+"_Gflop_per_s"))
	}
	values, err := mapRows(df, work)
	if err != nil {
		return fail(err)
	}
	for i := range values {
		values[i] /= times[i] * toSeconds * rate.Factor
	}
	warnNotFinite(name, values)
	return with(df, Column(name, values))
}
