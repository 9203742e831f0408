package fit

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"gpusim/simlib/chart"
	"gpusim/simlib/display"
	"gpusim/simlib/internal/prose"
	"gpusim/simlib/unit"
)

// field makes a column with one value for each item.
func field[T any, V float64 | string | int | bool](name string, items []T, get func(T) V) series.Series {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = get(item)
	}
	kind := series.Float
	switch any(values).(type) {
	case []string:
		kind = series.String
	case []int:
		kind = series.Int
	case []bool:
		kind = series.Bool
	}
	return series.New(values, kind, name)
}

// rounded keeps the digits that a reader of a report needs.
func rounded(x float64, digits int) float64 {
	if x == 0 || !finite(x) {
		return x
	}
	scale := math.Pow(10, float64(digits-1)-math.Floor(math.Log10(math.Abs(x))))
	return math.Round(x*scale) / scale
}

// Frame returns the constants with their intervals, sensitivities and statuses.
func (r *Result) Frame() dataframe.DataFrame {
	e := r.Constants
	columns := []series.Series{
		field("constant", e, func(e Estimate) string { return e.Name }),
		field("value", e, func(e Estimate) float64 { return e.Value }),
		field("low", e, func(e Estimate) float64 { return e.Low }),
		field("high", e, func(e Estimate) float64 { return e.High }),
		field("unit", e, func(e Estimate) string { return e.Unit }),
		field("sensitivity", e, func(e Estimate) float64 { return rounded(e.Sensitivity, 2) }),
		field("status", e, func(e Estimate) string { return e.Status.String() }),
	}
	if !slices.ContainsFunc(e, func(e Estimate) bool { return e.Unit != "" }) {
		columns = slices.Delete(columns, 4, 5)
	}
	return dataframe.New(columns...)
}

// Residuals returns the data with, for each row, the model's value, its error
// (modelled/measured − 1, in percent) and whether the row is an outlier.
func (r *Result) Residuals() dataframe.DataFrame {
	outlier := make([]bool, len(r.fitted))
	for _, i := range r.Outliers {
		outlier[i] = true
	}
	return comparedFrame(r.Data, r.fitted).CBind(dataframe.New(series.New(outlier, series.Bool, "outlier")))
}

func comparedFrame(d Data, modelled []float64) dataframe.DataFrame {
	return dataframe.New(append(d.inputColumns(), series.New(d.Y, series.Float, d.YName),
		series.New(modelled, series.Float, unit.Prefix("modelled", d.YName)),
		series.New(percentErrors(modelled, d.Y), series.Float, "error_pct"))...)
}

func percentErrors(modelled, measured []float64) []float64 {
	errs := make([]float64, len(measured))
	for i, y := range measured {
		errs[i] = 100 * (modelled[i]/y - 1)
	}
	return errs
}

// shownCandidates limits the formulas that a report lists.
const shownCandidates = 5

func (r *Result) summary() []display.Data {
	if r == nil || r.binding == nil {
		return []display.Data{display.Text("an empty fit.Result")}
	}
	head := r.Name
	if f, ok := r.Model.(*formula); ok && r.Name == f.text {
		head = r.Data.YName + " = " + r.Formula
	} else if ok {
		head += ": " + r.Data.YName + " = " + r.Formula
	}
	head += fmt.Sprintf("\nMean error %s, worst %s, over %s", percent(r.MeanError), percent(r.WorstError), prose.Count(len(r.Data.Y), "measurement"))
	if points := len(r.Data.repeats()); points < len(r.Data.Y) {
		head += " at " + prose.Count(points, "point")
	}
	head += "."
	shown := *r
	shown.Constants = slices.DeleteFunc(slices.Clone(r.Constants), func(e Estimate) bool { return e.Status == Fixed })
	if len(shown.Constants) == 0 {
		return []display.Data{display.Text(head + " No constant was fitted."), display.Warnings(r.Warnings...)}
	}
	if finite(r.HeldOutError) {
		head += " Held-out error " + percent(r.HeldOutError)
		if finite(r.ExtrapolationError) {
			head += "; from smaller inputs to larger " + percent(r.ExtrapolationError)
		}
		head += "."
	}
	head += fmt.Sprintf("\nThe loss is %v, and intervals are %s.", r.Loss, percent(r.Level))
	var names []string
	var values []float64
	for _, e := range r.Constants {
		if e.Status == Fixed {
			names, values = append(names, e.Name), append(values, e.Value)
		}
	}
	if len(names) > 0 {
		head += " Fixed: " + assignments(names, values) + "."
	}
	parts := []display.Data{display.Text(head), display.Table(shown.Frame())}
	if c := r.Combinations; len(c) > 0 {
		parts = append(parts, display.Table(dataframe.New(
			field("combination", c, func(c Combination) string { return c.Formula }),
			field("value", c, func(c Combination) float64 { return c.Value }),
			field("low", c, func(c Combination) float64 { return c.Low }),
			field("high", c, func(c Combination) float64 { return c.High }))))
	}
	if c := r.Candidates[:min(len(r.Candidates), shownCandidates)]; len(c) > 1 {
		parts = append(parts, display.Table(dataframe.New(
			field("formula and runners-up", c, func(c Candidate) string { return c.Formula }),
			field("support_pct", c, func(c Candidate) float64 { return math.Round(1000*c.Support) / 10 }),
			field("mean_error_pct", c, func(c Candidate) float64 { return rounded(100*c.MeanError, 3) }))))
	}
	return append(parts, display.Warnings(r.Warnings...))
}

// Report shows the formula, the errors, the constants, the warnings and the plots.
func (r *Result) Report() []display.Data {
	if r == nil || r.binding == nil {
		return r.summary()
	}
	return append(r.summary(), sideBySide(r.Plot(), r.ResidualPlot())...)
}

// String gives the report without its plots.
func (r *Result) String() string { return prose.Plain(r.summary()) }

func sideBySide(left, right *chart.Chart) []display.Data {
	return chart.Panels(2, left, right).Size(9.5, 3.6).Report()
}

// Plot draws the measurements and the model. A formula in one input gets its
// prediction interval too. With many inputs, it draws modelled against measured.
func (r *Result) Plot() *chart.Chart {
	d := r.Data
	f, isFormula := r.Model.(*formula)
	if view := viewOf(d); !isFormula || len(f.spec.Inputs) > 1 || view.x < 0 {
		return view.compared(r.fitted)
	}
	xs := spaced(r.spans[0].low, r.spans[0].high, 200)
	var values, lows, highs []float64
	for _, x := range xs {
		p, err := r.at(context.Background(), []float64{x})
		if err != nil || p.Value <= 0 {
			p.Value, p.Low, p.High = math.NaN(), math.NaN(), math.NaN()
		}
		values, lows, highs = append(values, p.Value), append(lows, p.Low), append(highs, p.High)
	}
	c := chart.New().Columns(d.XNames[0], d.YName).Points("measured", d.input(0), d.Y).
		Band("model", xs, lows, highs).Line("model", xs, values)
	return scaled(c, xs, d.Y)
}

// ResidualPlot draws each row's error, modelled/measured − 1.
func (r *Result) ResidualPlot() *chart.Chart { return viewOf(r.Data).residuals(r.fitted) }
