package forecast

import (
	"context"
	"fmt"
	"math"

	"gpusim/simlib/fit"
	"gpusim/simlib/internal/prose"
	"gpusim/simlib/unit"
)

// A Prediction is the forecast at one count, with how sure it is.
type Prediction struct {
	// Value is in the measured column's unit.
	Value float64
	// Low and High should hold a new measurement, in the share of cases that the
	// result's Level gives.
	Low, High float64
	// TypicalLow and TypicalHigh should hold the median of many measurements.
	TypicalLow, TypicalHigh float64
	// Speedup and Efficiency are of a typical run, relative to the least count
	// that was measured. For weak scaling, the speed-up is the scaled one.
	Speedup, Efficiency Range
	// NodeHours is the count times the time in hours. It is zero unless the
	// measured column is a time with a unit.
	NodeHours Range
	Warnings  []string

	count  float64
	result *Result
}

func (p Prediction) single() Range { return Range{p.Value, p.Low, p.High} }

// Predict returns the forecast at a count, in the unit of the measured column. It
// panics unless it is given one count from 1 to 1e9. [Result.At] gives an
// interval and warnings too.
func (r *Result) Predict(x ...float64) float64 {
	if err := r.checkCount(x); err != nil {
		panic(err)
	}
	return r.value(x[0], r.posterior.at(x[0]).quantile(0.5))
}

func (r *Result) checkCount(x []float64) error {
	switch {
	case r.empty():
		return errEmpty
	case len(x) != 1:
		return fmt.Errorf("forecast: got %s, but the forecast takes one: %s", prose.Count(len(x), "input"), r.Data.XNames[0])
	case !(x[0] >= 1 && x[0] <= maxCount):
		return fmt.Errorf("forecast: %s is %v; give a count from 1 to 1e9", r.Data.XNames[0], x[0])
	}
	return nil
}

// At predicts at a count, with intervals and a warning for a far extrapolation.
func (r *Result) At(x ...float64) (Prediction, error) {
	if err := r.checkCount(x); err != nil {
		return Prediction{}, err
	}
	return r.at(x[0]), nil
}

func (r *Result) at(count float64) Prediction {
	m := r.posterior.at(count)
	cost := m.spread(r.Level)
	single := cost
	if r.posterior.scatter > 0 {
		single = m.widened(r.posterior.scatter).spread(r.Level)
	}
	value := func(logCost float64) float64 { return r.value(count, logCost) }
	typical, one := cost.through(value), single.through(value)
	p := Prediction{
		Value: typical.Value, TypicalLow: typical.Low, TypicalHigh: typical.High,
		Low: min(one.Low, typical.Low), High: max(one.High, typical.High),
		Efficiency: cost.through(r.efficiency), NodeHours: typical.times(count * r.hours()),
		Warnings: r.farFromRuns(count), count: count, result: r,
	}
	if count == r.least() {
		p.Efficiency = Exactly(1)
	}
	p.Speedup = p.Efficiency.times(count / r.least())
	return p
}

func (r *Result) efficiency(logCost float64) float64 { return math.Exp(r.baseCost - logCost) }

// hours is the measured column's unit in hours, or 0 if it is no time.
func (r *Result) hours() float64 {
	if u := r.Data.Unit(); r.Measure == Time && u.Dimension == unit.Time {
		return u.Factor / 3600
	}
	return 0
}

// farFactor is how far beyond the runs the intervals have been checked on real series.
const farFactor = 4

func (r *Result) farFromRuns(count float64) []string {
	x := r.Data.XNames[0]
	switch {
	case count > farFactor*r.largest():
		return []string{fmt.Sprintf("%s = %s is %s times the largest run. A limit that no run has met, such as a slower tier of the network, may lie between; a run at %s would narrow the interval.",
			x, short(count), short(rounded(count/r.largest(), 3)), short(math.Round(math.Sqrt(count*r.largest()))))}
	case count < r.least():
		return []string{fmt.Sprintf("%s = %s is below the smallest run, at %s. The problem may not fit in memory there.", x, short(count), short(r.least()))}
	}
	return nil
}

func (r *Result) atEach(ctx context.Context, counts []float64) ([]Prediction, error) {
	predictions, known := make([]Prediction, len(counts)), map[float64]Prediction{}
	for i, count := range counts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p, ok := known[count]
		if !ok {
			var err error
			if p, err = r.At(count); err != nil {
				return nil, fmt.Errorf("%w (in row %d)", err, i+1)
			}
			known[count] = p
		}
		predictions[i] = p
	}
	return predictions, nil
}

// A Score says how well a forecast predicts measurements. Errors are fractions,
// of |predicted/measured − 1|.
type Score struct {
	MeanError, MedianError, WorstError float64
	// Coverage is the share of the measurements inside their intervals, which
	// should be near Level.
	Coverage, Level float64
	Data            fit.Data
	Predictions     []Prediction // one for each row of Data
	Warnings        []string

	result *Result
}

// Score checks the forecast against other runs. The columns must have the names,
// and so the units, of those that it was made from.
func (r *Result) Score(ctx context.Context, d fit.Data) (*Score, error) {
	if r.empty() {
		return nil, errEmpty
	}
	if err := checkCounts(d); err != nil {
		return nil, err
	}
	if d.YName != r.Data.YName || d.XNames[0] != r.Data.XNames[0] {
		return nil, fmt.Errorf("forecast: the data is %s against %s, but the forecast is of %s against %s; rename or convert the columns",
			d.YName, d.XNames[0], r.Data.YName, r.Data.XNames[0])
	}
	predictions, err := r.atEach(ctx, countsOf(d))
	if err != nil {
		return nil, err
	}
	s := &Score{Level: r.Level, Data: d.Where(func([]float64) bool { return true }), Predictions: predictions, result: r}
	var errs []float64
	inside := 0
	for i, p := range predictions {
		e := math.Abs(p.Value/d.Y[i] - 1)
		errs, s.MeanError, s.WorstError = append(errs, e), s.MeanError+e/float64(len(d.Y)), max(s.WorstError, e)
		if d.Y[i] >= p.Low && d.Y[i] <= p.High {
			inside++
		}
	}
	s.MedianError, s.Coverage = median(errs), float64(inside)/float64(len(errs))
	if s.Coverage < r.Level/2 {
		s.Warnings = append(s.Warnings, "Most of these runs lie outside their intervals, so something sets in that the smaller runs did not show. Forecast again with them included.")
	}
	return s, nil
}

func countsOf(d fit.Data) []float64 { return each(d.X, func(x []float64) float64 { return x[0] }) }
