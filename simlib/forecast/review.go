package forecast

import (
	"fmt"
	"math"
	"slices"
)

// review finds what a reader of the forecast should doubt.
func (r *Result) review() {
	r.reviewAssumptions()
	r.reviewRuns()
	r.reviewShape()
	r.reviewSlowdown()
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// reviewAssumptions looks for signs that the settings do not describe the data.
func (r *Result) reviewAssumptions() {
	y, u := r.Data.YName, r.Data.Unit()
	if (u.IsRate() || u.IsTime()) && u.IsRate() == (r.Measure == Time) {
		r.warn("%s is taken as a %v, as the settings say, but its unit is %v.", y, r.Measure, u)
	}
	// The cost goes as count^slope, with 0 for ideal scaling and 1 for no speed-up.
	first, last := r.measured[0], r.measured[len(r.measured)-1]
	slope := (last.logCost - first.logCost) / math.Log(last.count/first.count)
	switch {
	case slope > 0.85 && r.Measure == Time && !r.Weak:
		r.warn("%s hardly falls, or rises, as the count grows. If the problem grew with the count, set Settings.Weak; if the column is a rate, set Settings.Measure.", y)
	case slope > 0.85 && r.Measure == TotalRate:
		r.warn("%s hardly rises, or falls, as the count grows. If it is a rate per node or a time, set Settings.Measure.", y)
	case slope < -0.4 && r.Measure == Time && r.Weak:
		r.warn("%s falls as the count grows, which is not usual in weak scaling. If the problem was the same in every run, leave Settings.Weak unset.", y)
	case slope < -0.4 && r.Measure == RatePerNode:
		r.warn("%s rises with the count. If it is the rate of the whole machine, set Settings.Measure to forecast.TotalRate.", y)
	}
}

func (r *Result) reviewRuns() {
	x := r.Data.XNames[0]
	if n := len(r.measured); n < 4 {
		r.warn("Runs at %d counts can hardly tell the laws apart, so the forecast leans on what is usual. Measure four counts or more.", n)
	}
	if sd := math.Sqrt(r.posterior.scatter); sd > 0.1 {
		r.warn("Repeats differ by about %s. More of them, on a quiet machine, would narrow the interval.", percent(rounded(sd, 2)))
	}
	for i, p := range r.posterior.points {
		switch wild := r.posterior.wild[i]; {
		case wild > 0.5:
			r.Outliers = append(r.Outliers, each(p.runs, func(run run) int { return run.row })...)
			r.warn("The measurement at %s = %s lies far from the trend of the others, and counts for little. Measure it again: if it is real, the forecast misses it.", x, short(p.count))
		case len(p.runs) > 2:
			for _, run := range p.runs {
				if math.Abs(run.logCost-p.logCost) > max(math.Log(1.5), 5*math.Sqrt(r.posterior.scatter)) {
					r.Outliers = append(r.Outliers, run.row)
				}
			}
		}
	}
	slices.Sort(r.Outliers)
	if i := slices.IndexFunc(r.Outliers, func(row int) bool { return !r.isWild(r.Data.X[row][0]) }); i >= 0 {
		row := r.Outliers[i]
		r.warn("Some runs lie far from their repeats, such as row %d (%s = %s, %s = %s). Repeats count by their median; check that they ran the same problem.",
			row+1, x, short(r.Data.X[row][0]), r.Data.YName, short(r.Data.Y[row]))
	}
}

// isWild reports whether the measurements at a count are discounted.
func (r *Result) isWild(count float64) bool {
	for i, p := range r.posterior.points {
		if r.posterior.wild[i] > 0.5 && slices.ContainsFunc(p.runs, func(run run) bool { return run.count == count }) {
			return true
		}
	}
	return false
}

func (r *Result) reviewShape() {
	x := r.Data.XNames[0]
	best := r.measured[0]
	for _, p := range r.measured {
		if p.logCost < best.logCost && !r.isWild(p.count) {
			best = p
		}
	}
	if e := r.efficiency(best.logCost); e > 1.1 && best.count > r.least() {
		r.warn("The runs are superlinear: the efficiency is %s at %s = %s. That is usually a cache or memory effect, which ends.", percent(e), x, short(best.count))
	}
}

// reviewSlowdown looks for a count beyond which the whole machine does less work in
// a unit of time. A rise of under 5% is a plateau.
func (r *Result) reviewSlowdown() {
	counts := wholeSteps(r.least(), r.horizon(), 3)
	logTimes := each(counts, func(count float64) float64 { return r.posterior.at(count).quantile(0.5) - math.Log(count) })
	if least := slices.Min(logTimes); logTimes[len(logTimes)-1] > least+math.Log(1.05) {
		r.Fastest = counts[slices.Index(logTimes, least)]
		r.warn("Beyond about %s = %s, more are expected to slow the work down.", r.Data.XNames[0], short(r.Fastest))
	}
}
