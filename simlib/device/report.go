package device

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"gpusim/simlib/chart"
	"gpusim/simlib/display"
	"gpusim/simlib/fit"
	"gpusim/simlib/frame"
	"gpusim/simlib/internal/prose"
	"gpusim/simlib/unit"
)

func collect[T, V any](items []T, get func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = get(item)
	}
	return values
}

func inPercent(fraction float64) float64 { return math.Round(1000*fraction) / 10 }

// Frame returns each measured device's constants and errors. A device with too few
// timings for its own constants has the shared ones.
func (m *Model) Frame() dataframe.DataFrame {
	columns := []series.Series{
		frame.Column("device", collect(m.Devices, func(d Device) string { return d.GPU.Name })),
		frame.Column("timings", collect(m.Devices, func(d Device) int { return d.Timings })),
	}
	for j, e := range m.Shared.Constants {
		u, _ := unit.Parse(e.Unit)
		columns = append(columns, frame.Column(unit.Join(e.Name, u), collect(m.Devices, func(d Device) float64 {
			if d.Own == nil {
				return e.Value
			}
			return d.Own.Constants[j].Value
		})))
	}
	return dataframe.New(append(columns,
		frame.Column("own_error_pct", collect(m.Devices, func(d Device) float64 { return inPercent(d.OwnError) })),
		frame.Column("vendor_error_pct", collect(m.Devices, func(d Device) float64 { return inPercent(d.VendorError) })))...)
}

// Report shows each device's constants and errors.
func (m *Model) Report() []display.Data {
	head := "With one device measured, the error of a GPU known only by its vendor figures is unknown."
	if !math.IsInf(m.VendorError, 1) {
		head = fmt.Sprintf("A GPU known only by its vendor figures is predicted with a mean error of %.1f%%; %g%% of its times are %.2f to %.2f of the prediction.",
			100*m.VendorError, inPercent(m.Level), m.low, m.high)
	}
	return []display.Data{display.Text(head), display.Table(m.Frame()), display.Warnings(m.Warnings...)}
}

// String gives the report as text.
func (m *Model) String() string { return prose.Plain(m.Report()) }

func basis(measured bool) string {
	if measured {
		return "own timings"
	}
	return "vendor figures"
}

// Report shows the time, its interval and its warnings.
func (p Prediction) Report() []display.Data {
	return []display.Data{display.Text(fmt.Sprintf("%.3g s (%.3g to %.3g), from %s", p.Seconds, p.Low, p.High, basis(p.Measured))), display.Warnings(p.Warnings...)}
}

// String gives the report as text.
func (p Prediction) String() string { return prose.Plain(p.Report()) }

// Frame returns a row for each device, best first. Its ties are given by rank.
func (r *Ranking) Frame() dataframe.DataFrame {
	names := collect(r.Places, func(p Place) string { return p.GPU.Name })
	rank := func(name string) int { return slices.Index(names, name) + 1 }
	numbers := func(name string, get func(Place) float64) series.Series {
		return frame.Column(name, collect(r.Places, get))
	}
	columns := []series.Series{
		frame.Column("rank", collect(names, rank)),
		frame.Column("device", names),
		numbers("time_s", func(p Place) float64 { return p.Seconds }),
		numbers("low_time_s", func(p Place) float64 { return p.Low }),
		numbers("high_time_s", func(p Place) float64 { return p.High }),
	}
	if r.ByPrice {
		columns = append(columns, numbers("price", func(p Place) float64 { return p.Price }))
	}
	return dataframe.New(append(columns,
		numbers("relative", func(p Place) float64 { return math.Round(100*p.Relative) / 100 }),
		frame.Column("basis", collect(r.Places, func(p Place) string { return basis(p.Measured) })),
		frame.Column("within_error_of", collect(r.Places, func(p Place) string { return strings.Trim(fmt.Sprint(collect(p.Ties, rank)), "[]") })))...)
}

// Plot draws each device's time, or price × time, with its interval.
func (r *Ranking) Plot() *chart.Chart {
	label, scale := "time of the workload (s)", 1.0
	if r.ByPrice {
		label, scale = "price × time, relative to the best", 1/(r.Places[0].Price*r.Places[0].Seconds)
	}
	df := dataframe.New(
		frame.Column("device", collect(r.Places, func(p Place) string { return p.GPU.Name })),
		frame.Column("value", collect(r.Places, func(p Place) float64 { return scale * p.Price * p.Seconds })),
		frame.Column("low", collect(r.Places, func(p Place) float64 { return scale * p.Price * p.Low })),
		frame.Column("high", collect(r.Places, func(p Place) float64 { return scale * p.Price * p.High })))
	return chart.Bar(df, "device", "value").Interval("low", "high").Horizontal().XLabel("").YLabel(label)
}

func (r *Ranking) summary() []display.Data {
	first := r.Places[0]
	head := first.GPU.Name + " is the fastest"
	if r.ByPrice {
		head = first.GPU.Name + " does the most for its price"
	}
	if len(first.Ties) > 0 {
		head += ", but its lead over " + strings.Join(first.Ties, ", ") + " is within the model's error"
	} else if len(r.Places) > 1 {
		head += ", by more than the model's error"
	}
	return []display.Data{display.Text(fmt.Sprintf("%s. Intervals are %g%%.", head, inPercent(r.Level))), display.Table(r.Frame()), display.Warnings(r.Warnings...)}
}

// Report shows the winner, the table, the warnings and the plot.
func (r *Ranking) Report() []display.Data { return append(r.summary(), r.Plot().Report()...) }

// String gives the report without its plot.
func (r *Ranking) String() string { return prose.Plain(r.summary()) }

// Frame returns the predicted times with their intervals.
func (t *Transferred) Frame() dataframe.DataFrame {
	y := t.Data.YName
	return t.Data.Frame().Rename(unit.Prefix("predicted", y), y).
		Mutate(frame.Column(unit.Prefix("low", y), t.Low)).Mutate(frame.Column(unit.Prefix("high", y), t.High))
}

func (t *Transferred) summary() []display.Data {
	head := fmt.Sprintf("%s on %s, from its times on other devices. The same method misses this device's other kernels by %.1f%% on average.", t.Kernel, t.Device, 100*t.ExpectedError)
	if len(t.Measured.Y) > 0 {
		head += fmt.Sprintf("\nAgainst its own %d timings, which were not used, the mean error is %.1f%%.", len(t.Measured.Y), 100*t.Error)
	}
	return []display.Data{display.Text(head), display.Table(dataframe.New(
		frame.Column("device", collect(t.Likenesses, func(l Likeness) string { return l.Device })),
		frame.Column("time_ratio", collect(t.Likenesses, func(l Likeness) float64 { return l.Ratio })),
		frame.Column("weight_pct", collect(t.Likenesses, func(l Likeness) float64 { return inPercent(l.Weight) })))),
		display.Warnings(t.Warnings...)}
}

// Report shows the errors and the likenesses, and for one input a plot.
func (t *Transferred) Report() []display.Data {
	if len(t.Data.XNames) > 1 {
		return append(t.summary(), display.Table(t.Frame()))
	}
	xs := func(d fit.Data) []float64 { return slices.Concat(d.X...) }
	c := chart.New().Columns(t.Data.XNames[0], t.Data.YName).LogLog().
		Band("predicted", xs(t.Data), t.Low, t.High).Line("predicted", xs(t.Data), t.Data.Y)
	if len(t.Measured.Y) > 0 {
		c.Points("measured", xs(t.Measured), t.Measured.Y, chart.Hollow())
	}
	return append(t.summary(), c.Report()...)
}

// String gives the report without its plot.
func (t *Transferred) String() string { return prose.Plain(t.summary()) }
