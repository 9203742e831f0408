package forecast

import (
	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"gonum.org/v1/gonum/floats"

	"gpusim/simlib/chart"
	"gpusim/simlib/display"
	"gpusim/simlib/frame"
)

// banded adds a line in its band.
func banded(c *chart.Chart, name string, xs []float64, ys []Range) *chart.Chart {
	return c.Band(name, xs, each(ys, func(r Range) float64 { return r.Low }), each(ys, func(r Range) float64 { return r.High })).
		Line(name, xs, each(ys, func(r Range) float64 { return r.Value }))
}

// bars draws a bar with its interval for each name.
func bars(kind string, names []string, label string, values []Range) *chart.Chart {
	df := dataframe.New(append(rangeColumns("value", values, func(r Range) Range { return r }), frame.Column("name", names))...)
	return chart.Bar(df, "name", "value").Interval("low_value", "high_value").Horizontal().XLabel(kind).YLabel(label)
}

// failed returns a chart that shows an error in place of its picture.
func failed(err error) *chart.Chart { return chart.Line(dataframe.DataFrame{Err: err}, "x", "y") }

// spaced returns n values from low to high, in equal ratios.
func spaced(low, high float64, n int) []float64 {
	values := floats.LogSpan(make([]float64, n), low, high)
	values[0], values[n-1] = low, high
	return values
}

// brief shows a table to the four digits that a forecast can bear.
func brief(df dataframe.DataFrame) display.Data {
	for _, name := range df.Names() {
		if col := df.Col(name); col.Type() == series.Float {
			df = df.Mutate(column(name, col.Float(), func(x float64) float64 {
				if x >= 1e4 && x <= maxCount {
					return float64(int(x + 0.5))
				}
				return rounded(x, 4)
			}))
		}
	}
	return display.Table(df)
}
