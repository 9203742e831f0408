package fit

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusim/simlib/unit"
)

// A difference is the logarithm of a ratio, with the ends of its interval.
type difference struct{ value, low, high float64 }

// A contest compares two things along a line, with an interval if sure is set.
type contest func(x []float64, sure bool) (difference, error)

// logAt returns the logarithm of the typical value at x.
func (r *Result) logAt(ctx context.Context, x []float64, sure bool) (difference, error) {
	var p Prediction
	var err error
	if sure {
		p, err = r.at(ctx, x)
	} else {
		p.Value, err = r.predict(ctx, r.values, x)
	}
	return difference{math.Log(max(p.Value, 1e-300)), math.Log(max(p.TypicalLow, 1e-300)), math.Log(p.TypicalHigh)}, err
}

// Solve finds the input at which the model reaches a target, given in the measured
// column's unit. The interval holds the inputs at which a typical run might. If the
// model is not a formula and the measured inputs are whole, the answer is the first
// whole value past the target.
func (r *Result) Solve(ctx context.Context, target float64, along *Along) (Answer, error) {
	l, err := r.line(along)
	if err != nil {
		return Answer{}, err
	}
	if !(target > 0) || !finite(target) {
		return Answer{}, fmt.Errorf("fit: the target is %v; give a value of %s above zero", target, r.Data.YName)
	}
	l.whole = l.whole && r.Formula == ""
	a, err := r.root(ctx, l, fmt.Sprintf("%s does not reach %s", r.Data.YName, short(target)), func(x []float64, sure bool) (difference, error) {
		d, err := r.logAt(ctx, x, sure)
		t := math.Log(target)
		return difference{d.value - t, d.low - t, d.high - t}, err
	})
	if err != nil {
		return Answer{}, err
	}
	a.claim = fmt.Sprintf("%s reaches %s", r.Data.YName, short(target))
	if math.Abs(a.Predicted/target-1) > 0.02 {
		a.Warnings = append(a.Warnings, fmt.Sprintf("The model steps over the target, to %s.", withUnit(a.Predicted, r.Data.YName)))
	}
	return a, nil
}

// Crossing finds the input at which two models give the same value, such as the
// size above which a GPU beats a CPU. The interval holds the inputs at which the
// data cannot tell which is lower. The models must have the same input columns.
// Their measured columns may differ in unit; Predicted is in a's.
func Crossing(ctx context.Context, a, b *Result, along *Along) (Answer, error) {
	l, err := a.line(along)
	if err != nil {
		return Answer{}, err
	}
	if b == nil || !slices.Equal(a.Data.XNames, b.Data.XNames) {
		return Answer{}, fmt.Errorf("fit: the second model does not have the first one's inputs %q; give the columns the same names and order", a.Data.XNames)
	}
	scale := 1.0
	if from, to := b.Data.Unit(), a.Data.Unit(); from != to {
		if scale, err = unit.Convert(1, from, to); err != nil {
			return Answer{}, fmt.Errorf("fit: cannot compare %q with %q; name both with their units: %w", a.Data.YName, b.Data.YName, err)
		}
	}
	if other := b.spans[l.input]; l.open {
		l.span = gap{min(l.span.low, other.low), max(l.span.high, other.high)}
	}
	l.whole = l.whole && (a.Formula == "" || b.Formula == "")
	versus := func(x []float64, sure bool) (difference, error) {
		p, err := a.logAt(ctx, x, sure)
		if err != nil {
			return difference{}, err
		}
		q, err := b.logAt(ctx, x, sure)
		v := p.value - q.value - math.Log(scale)
		return difference{v, v - math.Hypot(p.value-p.low, q.high-q.value), v + math.Hypot(p.high-p.value, q.value-q.low)}, err
	}
	answer, err := a.root(ctx, l, fmt.Sprintf("%q and %q do not cross", a.Name, b.Name), versus)
	if err != nil {
		return Answer{}, err
	}
	answer.claim = fmt.Sprintf("%q and %q cross", a.Name, b.Name)
	p, err := b.At(l.point(answer.Value)...)
	for _, w := range p.Warnings {
		if !slices.Contains(answer.Warnings, w) {
			answer.Warnings = append(answer.Warnings, w)
		}
	}
	return answer, err
}

// beyondFactor is how far outside the measured range a question looks by default.
const beyondFactor = 1024

// root finds where a contest changes sign. The work runs as one job, so that a
// panic in the model becomes an error.
func (r *Result) root(ctx context.Context, l *line, never string, c contest) (Answer, error) {
	answers, err := over(ctx, r, [][]float64{l.base}, func([]float64) (Answer, error) {
		brackets, searched, err := l.brackets(ctx, c)
		if err != nil {
			return Answer{}, err
		}
		if len(brackets) == 0 {
			return Answer{}, fmt.Errorf("fit: %s for %s from %s to %s; to look elsewhere, set Along.Min and Along.Max", never, l.name, short(searched.low), short(searched.high))
		}
		first := brackets[0]
		before, _ := c(l.point(first.low), false)
		x := l.bisect(first.low, first.high, func(x float64) bool {
			d, err := c(l.point(x), false)
			return err != nil || (d.value > 0) == (before.value > 0) && d.value != 0
		})
		p, err := r.at(ctx, l.point(x))
		a := Answer{Input: l.name, Value: x, Predicted: p.Value, Warnings: p.Warnings, level: r.Level}
		a.Low, a.High = l.edge(ctx, c, x, 1/1.25), l.edge(ctx, c, x, 1.25)
		if len(brackets) > 1 {
			a.Warnings = append(a.Warnings, fmt.Sprintf("This is the first of %d answers; the last is near %s = %s. Set Along.Min to find a later one.",
				len(brackets), l.name, short(brackets[len(brackets)-1].high)))
		}
		if !finite(a.High - a.Low) {
			a.Warnings = append(a.Warnings, "The data do not limit the answer on both sides, so it may not exist. Measure near it.")
		}
		a.Warnings = append(a.Warnings, l.warnings()...)
		return a, err
	})
	if err != nil {
		return Answer{}, err
	}
	return answers[0], nil
}

// brackets returns the neighbouring values between which a contest changes sign.
// It looks beyond the first range only as far as it must, since large runs are slow.
func (l *line) brackets(ctx context.Context, c contest) (found []gap, searched gap, err error) {
	worked := false
	look := func(g gap, n int) {
		var last, lastValue float64
		have := false
		for _, x := range l.grid(g, n) {
			d, failure := c(l.point(x), false)
			if failure != nil || ctx.Err() != nil {
				l.failures, err = l.failures+1, failure
				continue
			}
			if have && (d.value > 0) != (lastValue > 0) {
				found = append(found, gap{last, x})
			}
			last, lastValue, have, worked = x, d.value, true, true
		}
	}
	searched = l.span
	look(searched, 129)
	for factor := 1; l.open && len(found) == 0 && factor < beyondFactor && searched.high > 0 && ctx.Err() == nil; factor *= 2 {
		look(gap{searched.high, 2 * searched.high}, 5)
		searched.high *= 2
		if low := searched.low / 2; len(found) == 0 && low > 0 && (!l.whole || low >= 1) {
			look(gap{low, searched.low}, 5)
			searched.low = low
		}
	}
	if worked {
		err = nil
	}
	return found, searched, err
}

// edge walks from a root by a factor at a time until the contest's interval no
// longer holds zero.
func (l *line) edge(ctx context.Context, c contest, root, factor float64) float64 {
	unsure := func(x float64) bool {
		d, err := c(l.point(x), true)
		return err != nil || !(d.low > 0 || d.high < 0)
	}
	direction := math.Copysign(1, factor-1)
	var steps []float64
	for _, v := range l.values {
		if (v-root)*direction > 0 {
			steps = append(steps, v)
		}
	}
	if direction < 0 {
		slices.Reverse(steps)
	}
	for f := factor; l.values == nil && f < beyondFactor && f > 1.0/beyondFactor; f *= factor {
		x := root * f
		if root <= 0 {
			x = root + math.Log(f)*(l.span.high-l.span.low)
		}
		if l.whole {
			x = math.Round(x)
		}
		steps = append(steps, x)
	}
	last := root
	for _, x := range slices.Compact(steps) {
		if ctx.Err() == nil && !unsure(x) {
			return l.bisect(last, x, unsure)
		}
		last = x
	}
	return math.Inf(int(direction))
}

// Lowest finds the input that gives the lowest value, such as the best block size.
// If the measured inputs are whole, so is the answer. The interval holds the inputs
// that could be the lowest, given the doubt about the model.
func (r *Result) Lowest(ctx context.Context, along *Along) (Answer, error) {
	l, err := r.line(along)
	if err != nil {
		return Answer{}, err
	}
	xs := l.grid(l.span, 129)
	var curve []Prediction
	var least, from, to int
	for pass := range 3 {
		if pass > 0 {
			finer := slices.Concat(xs, l.grid(gap{xs[max(from-1, 0)], xs[min(to+1, len(xs)-1)]}, 33),
				l.grid(gap{xs[max(least-1, 0)], xs[min(least+1, len(xs)-1)]}, 17))
			xs = slices.Compact(slices.Sorted(slices.Values(finer)))
		}
		if xs, curve, err = r.curve(ctx, l, xs); err != nil {
			return Answer{}, err
		}
		if least, from, to = r.contenders(curve); l.values != nil {
			break
		}
	}
	a := Answer{Input: l.name, Value: xs[least], Low: xs[from], High: xs[to], Predicted: curve[least].Value, level: r.Level,
		Warnings: append(curve[least].Warnings, l.warnings()...)}
	a.claim = fmt.Sprintf("%s is lowest, %s,", r.Data.YName, short(a.Predicted))
	if least == 0 || least == len(xs)-1 {
		a.Warnings = append(a.Warnings, fmt.Sprintf("That is the end of the range searched, %s to %s, and the model may fall further beyond it.", short(xs[0]), short(xs[len(xs)-1])))
	}
	return a, nil
}

// curve predicts along a line, and leaves out the values at which the model fails.
func (r *Result) curve(ctx context.Context, l *line, xs []float64) (kept []float64, curve []Prediction, err error) {
	type outcome struct {
		Prediction
		err error
	}
	points := make([][]float64, len(xs))
	for k, x := range xs {
		points[k] = l.point(x)
	}
	outcomes, err := over(ctx, r, points, func(x []float64) (outcome, error) {
		p, err := r.at(ctx, x)
		return outcome{p, err}, nil
	})
	for k, o := range outcomes {
		if o.err != nil {
			l.failures++
		} else {
			kept, curve = append(kept, xs[k]), append(curve, o.Prediction)
		}
	}
	if err == nil && len(kept) == 0 {
		err = outcomes[0].err
	}
	return kept, curve, err
}

// contenders returns the lowest point of a curve, and the range of those that could
// be. It draws plausible curves and finds the lowest point of each, because doubt
// that lifts the whole curve does not move its minimum.
func (r *Result) contenders(curve []Prediction) (least, from, to int) {
	u := r.doubt
	heights := make([]float64, len(curve))
	causes := 0
	for k, p := range curve {
		heights[k], causes = u.onto(p.Value), max(causes, len(p.causes))
	}
	least = floats.MinIdx(heights)
	const draws = 1000
	random := rand.New(rand.NewPCG(r.settings.Seed, 3))
	stretch := u.Quantile / distuv.UnitNormal.Quantile((1+r.Level)/2)
	winners := make([]int, draws)
	draw, drawn := make([]float64, causes), make([]float64, len(curve))
	for n := range winners {
		for c := range draw {
			draw[c] = stretch * random.NormFloat64()
		}
		for k, p := range curve {
			drawn[k] = heights[k] + floats.Dot(p.causes, draw[:len(p.causes)])
		}
		winners[n] = floats.MinIdx(drawn)
	}
	slices.Sort(winners)
	tail := int(draws * (1 - r.Level) / 2)
	from, to = min(winners[tail], least), max(winners[draws-1-tail], least)
	// Where the model misses the data, it cannot rank points that differ by less.
	for k, h := range heights {
		if h-heights[least] <= u.Quantile*math.Sqrt(u.Misfit) || math.IsInf(curve[k].TypicalHigh, 1) {
			from, to = min(from, k), max(to, k)
		}
	}
	return least, from, to
}
