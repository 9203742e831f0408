package fit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"gpusim/simlib/chart"
	"gpusim/simlib/display"
	"gpusim/simlib/internal/prose"
)

// A Comparison sets fits side by side.
type Comparison struct {
	// Results are in order of held-out error, lowest first.
	Results  []*Result
	Warnings []string
}

// Compare ranks fits by held-out error, which unlike the mean error does not
// favour the model with more constants. It shows a table and their residuals.
func Compare(results ...*Result) (*Comparison, error) {
	if len(results) == 0 || slices.ContainsFunc(results, func(r *Result) bool { return r == nil || r.binding == nil }) {
		return nil, errors.New("fit: give Compare one or more results of Calibrate, Search or Load")
	}
	c := &Comparison{Results: slices.Clone(results)}
	slices.SortStableFunc(c.Results, func(a, b *Result) int { return cmp.Compare(a.HeldOutError, b.HeldOutError) })
	if !c.sameData() {
		c.Warnings = append(c.Warnings, "These fits are of different measurements, so their errors do not say which model is better. Score each on the same data.")
	} else if len(results) > 1 && c.Results[1].HeldOutError < 1.1*c.Results[0].HeldOutError {
		c.Warnings = append(c.Warnings, fmt.Sprintf("The held-out errors of %q and %q are within a tenth of each other, too close to choose by. Prefer the simpler, or measure where they differ.",
			c.Results[0].Name, c.Results[1].Name))
	}
	return c, nil
}

func (c *Comparison) sameData() bool {
	first := c.Results[0].Data
	return !slices.ContainsFunc(c.Results, func(r *Result) bool { return !slices.Equal(r.Data.Y, first.Y) })
}

func errorColumns(results []*Result) []series.Series {
	inPercent := func(name string, get func(*Result) float64) series.Series {
		return field(name, results, func(r *Result) float64 { return rounded(100*get(r), 4) })
	}
	return []series.Series{
		inPercent("mean_error_pct", func(r *Result) float64 { return r.MeanError }),
		inPercent("worst_error_pct", func(r *Result) float64 { return r.WorstError }),
		inPercent("held_out_error_pct", func(r *Result) float64 { return r.HeldOutError }),
		inPercent("extrapolation_error_pct", func(r *Result) float64 { return r.ExtrapolationError }),
		field("warnings", results, func(r *Result) int { return len(r.Warnings) }),
	}
}

// Frame returns a row for each fit, with its errors in percent.
func (c *Comparison) Frame() dataframe.DataFrame {
	return dataframe.New(append([]series.Series{
		field("model", c.Results, func(r *Result) string { return r.Name }),
		field("constants", c.Results, func(r *Result) int {
			return len(slices.DeleteFunc(slices.Clone(r.Constants), func(e Estimate) bool { return e.Status == Fixed }))
		}),
	}, errorColumns(c.Results)...)...)
}

// Plot draws the residuals of all the fits together.
func (c *Comparison) Plot() *chart.Chart {
	plot, _ := viewOf(c.Results[0].Data).errorChart()
	for k, r := range c.Results {
		_, xs := viewOf(r.Data).errorChart()
		plot.Points(fmt.Sprintf("%d. %.40s", k+1, r.Name), xs, percentErrors(r.fitted, r.Data.Y))
	}
	return plot
}

func (c *Comparison) summary() []display.Data {
	return []display.Data{display.Table(c.Frame()), display.Warnings(c.Warnings...)}
}

// Report shows the table and the warnings, and the residuals if the fits share their inputs.
func (c *Comparison) Report() []display.Data {
	if slices.ContainsFunc(c.Results, func(r *Result) bool { return !slices.Equal(r.Data.XNames, c.Results[0].Data.XNames) }) {
		return c.summary()
	}
	return append(c.summary(), c.Plot().Report()...)
}

// String gives the report without its plot.
func (c *Comparison) String() string { return prose.Plain(c.summary()) }
