package fit

import (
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
	// Combinations are what the data fix of the constants that are Combined.
	Combinations []Combination
	// Candidates are the best formulas that [Search] tried, the chosen one first.
	Candidates []Candidate

	// MeanError and WorstError are of |modelled/measured − 1| over the rows.
	MeanError, WorstError float64
	// RMSError is the root of the mean of (modelled − measured)², in the measured
	// column's unit.
	RMSError float64
	// HeldOutError is the mean error at each point when the other points fix the
	// constants. ExtrapolationError is the mean error at the larger inputs when
	// the smaller ones do. Both come from the model's slopes, which is exact for
	// a sum of terms but holds stepped constants still; [CrossValidate] fits
	// afresh. Each is +Inf if there are too few points to tell.
	HeldOutError, ExtrapolationError float64
	// Outliers are the rows of Data, from 0, that lie far from the model.
	Outliers []int
	// Warnings say in plain words what to doubt, and what would mend it.
	Warnings []string
	// Runs counts how often the model was run over the data, intervals included.
	Runs int

	Model Model
	Data  Data
	Loss  Loss
	Level float64 // of all the intervals

	binding  *binding
	settings Settings
	values   []float64 // of the constants
	fitted   []float64 // the model's value for each row
	spans    []gap     // the measured range of each input
	doubt    uncertainty
}

// An Estimate is a constant after a fit, with Value set to the best value.
type Estimate struct {
	Constant
	// Low and High are the ends of its interval, at the result's Level.
	Low, High float64
	// Sensitivity is the largest change in a modelled value, in percent, when
	// this constant changes by 1%. It is 0 for a fixed constant.
	Sensitivity float64
	Status      Status
}

// A Status says how much the data tell about a constant.
type Status int

const (
	// Determined means that the data fix its sign and size.
	Determined Status = iota
	// Undetermined means that its interval holds zero, or spans more than a factor of 4.
	Undetermined
	// NoEffect means that near its value it changes no modelled point.
	NoEffect
	// Combined means that it matters only together with others.
	Combined
	// AtBound means that the fit would take it beyond its Min or Max.
	AtBound
	// Fixed means that the fit did not adjust it.
	Fixed
)

var statusNames = []string{"determined", "undetermined", "no effect", "only in combination", "at its bound", "fixed"}

// String names the status.
func (s Status) String() string {
	if s < 0 || int(s) >= len(statusNames) {
		return fmt.Sprintf("Status(%d)", int(s))
	}
	return statusNames[s]
}

// Values returns the fitted constants by name.
func (r *Result) Values() map[string]float64 {
	values := make(map[string]float64, len(r.Constants))
	for _, e := range r.Constants {
		values[e.Name] = e.Value
	}
	return values
}

// Constant returns the estimate of the named constant.
func (r *Result) Constant(name string) (Estimate, error) {
	j := slices.IndexFunc(r.Constants, func(e Estimate) bool { return e.Name == name })
	if j < 0 {
		return Estimate{}, fmt.Errorf("fit: there is no constant %q; the constants are %q", name, constantNames(r.binding.spec.Constants))
	}
	return r.Constants[j], nil
}

func (d Data) spans() []gap {
	spans := make([]gap, len(d.XNames))
	for j := range spans {
		values := d.input(j)
		spans[j] = gap{slices.Min(values), slices.Max(values)}
	}
	return spans
}

func relativeErrors(modelled, measured []float64) (mean, worst float64) {
	for i, y := range measured {
		e := math.Abs(modelled[i]/y - 1)
		mean, worst = mean+e/float64(len(measured)), max(worst, e)
	}
	return mean, worst
}
