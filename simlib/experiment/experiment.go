// Package experiment turns a few numbers into a simulation, so that it can be
// calibrated against measurements and swept over sizes.
//
// [MatMul] and [NBody] are ready made. An [Experiment] declared in a cell works
// wherever they do: it is a model for fit.Calibrate as it stands.
package experiment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gpusim/simlib/fit"
	"gpusim/simlib/grid"
)

// An Experiment is a family of simulations. Its value, for fits and sweeps, is
// the makespan in seconds. Its methods return changed copies, and a mistake in
// one of them is reported when the copy is run.
type Experiment struct {
	Name string
	// Inputs vary from run to run, as a matrix's size does.
	Inputs []Input
	// Constants belong to the hardware or the code. A fit adjusts those that are not Fixed.
	Constants []fit.Constant
	// Generate builds one run. It is called from many goroutines at once.
	Generate func(v Values) (Setup, error)

	err error
}

// An Input is one argument of an experiment.
type Input struct {
	Name string
	// Unit, such as "bytes" or "s", is the unit that Generate gets. A column of
	// measurements is converted to it. Leave it empty for counts.
	Unit string
	// Count rounds the value to a whole number, which must be at least 1.
	Count bool
	// An input that is given no value takes that of the input or constant named
	// SameAs, or else Default. With neither it must be given.
	Default float64
	SameAs  string
	// Held leaves the input out of those that a fit takes from the data.
	// [Experiment.With] and [Experiment.Over] set it.
	Held bool

	given bool // Default was set by With, and may be 0
}

// A Setup is the arguments of one call to grid.Run.
type Setup struct {
	Platform grid.Platform
	Jobs     []grid.Job
	Settings *grid.Settings
}

// At gives values to inputs or constants by name, in the experiment's own units.
type At = map[string]float64

// Values holds the inputs and constants of one run.
type Values struct {
	e      *Experiment
	values []float64 // the inputs, then the constants
}

// Get returns an input or a constant. An unknown name fails the run.
func (v Values) Get(name string) float64 {
	i := v.e.index(name)
	if i < 0 {
		panic(mistake{v.e.unknown(name)})
	}
	return v.values[i]
}

// Int returns an input or a constant, rounded to a whole number.
func (v Values) Int(name string) int {
	x := v.Get(name)
	if math.Abs(x) > maxCount {
		panic(mistake{fmt.Errorf("%s is %g, which is too large for a whole number", name, x)})
	}
	return int(math.Round(x))
}

// maxCount is the largest count that a float64 holds exactly.
const maxCount = 1 << 53

// A mistake carries an error out of a generator.
type mistake struct{ error }

// With returns the experiment with an input or a constant held at a value, so
// that a fit neither takes it from the data nor adjusts it.
func (e Experiment) With(name string, value float64) Experiment {
	switch i := e.change(name); {
	case i >= len(e.Inputs):
		c := &e.Constants[i-len(e.Inputs)]
		c.Value, c.Fixed = value, true
	case i >= 0:
		in := &e.Inputs[i]
		in.Default, in.SameAs, in.Held, in.given = value, "", true, true
	}
	return e
}

// Free returns the experiment with the named constants left for a fit to adjust.
func (e Experiment) Free(constants ...string) Experiment {
	for _, name := range constants {
		if i := e.change(name); i >= len(e.Inputs) {
			e.Constants[i-len(e.Inputs)].Fixed = false
		} else if i >= 0 {
			e.fail(fmt.Errorf("%s is an input and not a constant: use Over to take it from the data", name))
		}
	}
	return e
}

// Over returns the experiment with just these inputs taken from a fit's data, in
// this order. The others keep their defaults.
func (e Experiment) Over(inputs ...string) Experiment {
	rest := slices.Clone(e.Inputs)
	var chosen []Input
	for _, name := range inputs {
		i := slices.IndexFunc(rest, func(in Input) bool { return in.Name == name })
		if i < 0 {
			e.fail(fmt.Errorf("Over names %q twice, or it is no input; the inputs are %q", name, e.names()[:len(e.Inputs)]))
			return e
		}
		rest[i].Held = false
		chosen, rest = append(chosen, rest[i]), slices.Delete(rest, i, i+1)
	}
	for i := range rest {
		rest[i].Held = true
	}
	e.Inputs = append(chosen, rest...)
	return e
}

// Calibrated returns the experiment with the constants that a fit found. Those
// that the fit does not have keep their values, so an experiment on both a CPU
// and a GPU can take one fit of each.
func (e Experiment) Calibrated(r *fit.Result) Experiment {
	if r == nil {
		e.fail(errors.New("Calibrated was given no result"))
		return e
	}
	e.Constants = slices.Clone(e.Constants)
	values, found := At{}, false
	for _, c := range r.Constants {
		values[c.Name] = c.Value
	}
	for i, c := range e.Constants {
		if v, ok := values[c.Name]; ok {
			e.Constants[i].Value, found = v, true
		}
	}
	if !found {
		e.fail(fmt.Errorf("the fit %q has none of the constants %q", r.Name, e.names()[len(e.Inputs):]))
	}
	return e
}

// change readies a copy for a change to one name, and returns its index or -1.
func (e *Experiment) change(name string) int {
	e.Inputs, e.Constants = slices.Clone(e.Inputs), slices.Clone(e.Constants)
	i := e.index(name)
	if i < 0 {
		e.fail(e.unknown(name))
	}
	return i
}

func (e *Experiment) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// index returns a name's place among the inputs and then the constants, or -1.
func (e *Experiment) index(name string) int {
	for i := range e.Inputs {
		if e.Inputs[i].Name == name {
			return i
		}
	}
	for i := range e.Constants {
		if e.Constants[i].Name == name {
			return len(e.Inputs) + i
		}
	}
	return -1
}

func (e *Experiment) name(i int) string {
	if i < len(e.Inputs) {
		return e.Inputs[i].Name
	}
	return e.Constants[i-len(e.Inputs)].Name
}

func (e *Experiment) names() []string {
	names := make([]string, len(e.Inputs)+len(e.Constants))
	for i := range names {
		names[i] = e.name(i)
	}
	return names
}

func (e *Experiment) unknown(name string) error {
	names := e.names()
	return fmt.Errorf("nothing is named %q; the inputs are %q and the constants %q", name, names[:len(e.Inputs)], names[len(e.Inputs):])
}

func (e *Experiment) wrap(err error) error {
	if e.Name == "" {
		return fmt.Errorf("experiment: %w", err)
	}
	return fmt.Errorf("experiment %q: %w", e.Name, err)
}

// Setup builds the run at some values. Its platform and jobs carry the
// constants, so they can go into a larger simulation.
func (e Experiment) Setup(at At) (Setup, error) {
	values := e.unset()
	for _, name := range slices.Sorted(maps.Keys(at)) {
		i := e.index(name)
		if i < 0 {
			return Setup{}, e.wrap(e.unknown(name))
		}
		if values[i] = at[name]; math.IsNaN(values[i]) {
			return Setup{}, e.wrap(fmt.Errorf("%s is NaN: give a number", name))
		}
	}
	return e.generate(values)
}

// Run simulates the experiment at some values.
func (e Experiment) Run(ctx context.Context, at At) (*grid.Result, error) {
	s, err := e.Setup(at)
	if err != nil {
		return nil, err
	}
	return e.simulate(ctx, s)
}

// Time returns the makespan in seconds at some values. If the work is too large
// for its device, the error wraps grid.ErrNoFit.
func (e Experiment) Time(ctx context.Context, at At) (float64, error) {
	r, err := e.Run(ctx, at)
	if err != nil {
		return 0, err
	}
	return r.Makespan, nil
}

func (e *Experiment) simulate(ctx context.Context, s Setup) (*grid.Result, error) {
	if len(s.Jobs) == 0 {
		return nil, e.wrap(errors.New("its Generate made no jobs"))
	}
	r, err := grid.Run(ctx, s.Platform, s.Jobs, s.Settings)
	if err != nil {
		return nil, e.wrap(err)
	}
	return r, nil
}

// unset returns the constants' values, after NaN for each input.
func (e *Experiment) unset() []float64 {
	values := make([]float64, 0, len(e.Inputs)+len(e.Constants))
	for range e.Inputs {
		values = append(values, math.NaN())
	}
	for i := range e.Constants {
		values = append(values, e.Constants[i].Value)
	}
	return values
}

// generate fills in the defaults, checks the values and calls the generator.
func (e *Experiment) generate(values []float64) (s Setup, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case mistake:
			err = r.error
		default:
			err = fmt.Errorf("its Generate panicked: %v", r)
		}
		if err != nil {
			s, err = Setup{}, e.wrap(err)
		}
	}()
	if e.err != nil {
		return s, e.err
	}
	if e.Generate == nil {
		return s, errors.New("it has no Generate function")
	}
	for i := range values {
		if name := e.name(i); e.index(name) != i {
			return s, fmt.Errorf("two inputs or constants are named %q", name)
		}
		if err := e.resolve(values, i, 0); err != nil {
			return s, err
		}
	}
	return e.Generate(Values{e, values})
}

func (e *Experiment) resolve(values []float64, i, depth int) error {
	var in Input
	if i < len(e.Inputs) {
		in = e.Inputs[i]
	}
	switch {
	case !math.IsNaN(values[i]) || i >= len(e.Inputs):
	case in.SameAs != "":
		j := e.index(in.SameAs)
		if j < 0 || depth > len(e.Inputs) {
			return fmt.Errorf("input %s is the SameAs %q, which has no value", in.Name, in.SameAs)
		}
		if err := e.resolve(values, j, depth+1); err != nil {
			return err
		}
		values[i] = values[j]
	case in.Default != 0 || in.given:
		values[i] = in.Default
	default:
		return fmt.Errorf("input %s has no value: give it one, or use With", in.Name)
	}
	switch x := values[i]; {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return fmt.Errorf("%s is %g: give a finite number", e.name(i), x)
	case in.Count && (x < 0.5 || x > maxCount):
		return fmt.Errorf("%s is %g: give a count from 1 to 2^53", in.Name, x)
	case in.Count:
		values[i] = math.Round(x)
	}
	return nil
}
