package fit

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// A Result is a calibrated model. It shows itself as its formula, constants,
// warnings and plots. Errors are fractions: 0.01 is 1%.
type Result struct {
	// Name labels the result in tables and plots. Change it freely.
	Name string
	// Formula is the model with its constants filled in, if it is a formula.
	Formula string
	// Constants are in the model's order, and in the model's own units.
	Constants []Estimate
	// MeanError and WorstError are of |modelled/measured − 1| over the rows.
	MeanError, WorstError float64
	// Warnings say in plain words what to doubt, and what would mend it.
	Warnings []string
	// Runs counts how often the model was run over the data.
	Runs int

	Model Model
	Data  Data
	Loss  Loss
	Level float64 // of all the intervals

	binding *binding
	values  []float64 // of the constants
	fitted  []float64 // the model's value for each row
}

// An Estimate is a constant after a fit, with Value set to the best value.
type Estimate struct {
	Constant
}

// Values returns the fitted constants by name.
func (r *Result) Values() map[string]float64 {
	values := make(map[string]float64, len(r.Constants))
	for _, e := range r.Constants {
		values[e.Name] = e.Value
	}
	return values
}

// Predict returns the model's value at the inputs x, which are in the order and
// the units of the columns given to [From]. So is the value. Predict panics on
// the wrong number of inputs, and where the model has no value.
func (r *Result) Predict(x ...float64) float64 {
	y, err := r.predict(context.Background(), r.values, x)
	if err != nil {
		panic(err)
	}
	return y
}

func (r *Result) predict(ctx context.Context, c, x []float64) (float64, error) {
	if len(x) != len(r.Data.XNames) {
		return 0, fmt.Errorf("fit: got %s, but the model takes %d: %s", count(len(x), "input"), len(r.Data.XNames), list(r.Data.XNames))
	}
	if j := slices.IndexFunc(x, func(v float64) bool { return !finite(v) }); j >= 0 {
		return 0, fmt.Errorf("fit: input %s is %v; give a finite number", r.Data.XNames[j], x[j])
	}
	y, err := r.binding.eval(ctx, c, x, r.binding.scratch())
	if err != nil {
		return 0, fmt.Errorf("fit: the model has no value at %s: %w", r.Data.describe(x), err)
	}
	return y, nil
}

func relativeErrors(modelled, measured []float64) (mean, worst float64) {
	for i, y := range measured {
		e := math.Abs(modelled[i]/y - 1)
		mean, worst = mean+e/float64(len(measured)), max(worst, e)
	}
	return mean, worst
}
