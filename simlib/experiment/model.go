package experiment

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gpusim/simlib/fit"
)

// Spec describes the experiment to package fit: its constants, the inputs that
// are not Held, and a value in seconds.
func (e Experiment) Spec() fit.Spec {
	spec := fit.Spec{Name: e.Name, Constants: slices.Clone(e.Constants), Inputs: []fit.Input{}, Unit: "s"}
	for _, in := range e.Inputs {
		if !in.Held {
			spec.Inputs = append(spec.Inputs, fit.Input{Name: in.Name, Unit: in.Unit})
		}
	}
	return spec
}

// Eval returns the makespan in seconds with constants c at inputs x, both in the
// order of [Experiment.Spec]. Package fit calls it; [Experiment.Time] takes names.
func (e Experiment) Eval(ctx context.Context, c, x []float64) (float64, error) {
	values, taken := e.unset(), 0
	for i, in := range e.Inputs {
		if in.Held {
			continue
		}
		if taken < len(x) {
			if values[i] = x[taken]; math.IsNaN(x[taken]) {
				return 0, e.wrap(fmt.Errorf("%s is NaN: give a number", in.Name))
			}
		}
		taken++
	}
	if taken != len(x) || len(c) != len(e.Constants) {
		return 0, e.wrap(fmt.Errorf("it takes %d constants and %d inputs, and was given %d and %d", len(e.Constants), taken, len(c), len(x)))
	}
	copy(values[len(e.Inputs):], c)
	s, err := e.generate(values)
	if err != nil {
		return 0, err
	}
	r, err := e.simulate(ctx, s)
	if err != nil {
		return 0, err
	}
	return r.Makespan, nil
}

// Compare scores the experiment against measurements with its constants as they
// stand. The result shows the errors, both times, and the residuals.
func (e Experiment) Compare(ctx context.Context, d fit.Data) (*fit.Result, error) {
	e.Constants = slices.Clone(e.Constants)
	for i := range e.Constants {
		e.Constants[i].Fixed = true
	}
	return fit.Calibrate(ctx, d, e, nil)
}
