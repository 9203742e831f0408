package fit

import (
	"context"
	"errors"
	"fmt"

	"gpusim/simlib/display"
)

// Calibrate finds the constants with which a model best matches the data, by
// default in relative error. It copes with stepped simulators, uses every core,
// and gives the same result on any number of them. With every constant fixed it
// scores the model as it stands.
func Calibrate(ctx context.Context, d Data, m Model, s *Settings) (*Result, error) {
	settings, err := s.withDefaults()
	if err != nil {
		return nil, err
	}
	p, err := newProblem(ctx, d, m, settings)
	if err != nil {
		return nil, err
	}
	if err := p.enoughData(); err != nil {
		return nil, err
	}
	p.ctx, p.bar = display.Progress(ctx, "Calibrating, runs of the model", 0)
	defer p.bar.Done()
	return p.conclude(p.minimise())
}

// conclude turns the best trial into a result.
func (p *problem) conclude(t trial) (*Result, error) {
	switch {
	case p.err != nil:
		return nil, p.err
	case !t.ok() && p.failure != nil:
		return nil, fmt.Errorf("fit: the model failed with every set of constants tried; give a start at which it runs. It first failed %w", p.failure)
	case !t.ok():
		return nil, errors.New("fit: the model's values are too large to compare with the data; give its constants starts or bounds")
	}
	r := p.result(t)
	if p.err != nil {
		return nil, p.err
	}
	return r, nil
}

func (p *problem) result(t trial) *Result {
	r := &Result{Name: p.spec.Name, Model: p.model, Data: p.data, Loss: p.settings.Loss, Level: p.settings.Level, Runs: p.runs, binding: p.binding, values: t.c}
	r.fitted = make([]float64, len(p.data.Y))
	for k, rows := range p.repeats {
		for _, i := range rows {
			r.fitted[i] = t.f[k]
		}
	}
	r.MeanError, r.WorstError = relativeErrors(r.fitted, p.data.Y)
	for j, c := range p.constants {
		c.Value = t.c[j]
		r.Constants = append(r.Constants, Estimate{Constant: c})
	}
	if f, ok := p.model.(*formula); ok {
		r.Formula = f.filled(t.c)
	}
	if p.exhausted() {
		r.Warnings = append(r.Warnings, fmt.Sprintf("The search stopped at its limit of %d runs, so better constants may exist. Raise MaxRuns, or start again from this result.", p.limit))
	}
	return r
}
