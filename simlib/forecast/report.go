package forecast

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"gpusim/simlib/chart"
	"gpusim/simlib/display"
	"gpusim/simlib/frame"
	"gpusim/simlib/internal/prose"
	"gpusim/simlib/unit"
)

// shownFactor is how far beyond the largest run a report looks.
const shownFactor = 16

func (r *Result) horizon() float64 { return min(shownFactor*r.largest(), maxCount) }

func problem(weak bool) string {
	if weak {
		return "weak scaling (the problem grows with the machine)"
	}
	return "strong scaling (one fixed problem)"
}

func (r *Result) assumed() string {
	return fmt.Sprintf("Assumed: %s, and that %s is a %v.", problem(r.Weak), r.Data.YName, r.Measure)
}

func (r *Result) columns(predictions []Prediction) []series.Series {
	y := r.Data.YName
	columns := slices.Concat([]series.Series{
		column(r.Data.XNames[0], predictions, func(p Prediction) float64 { return p.count }),
		column(unit.Prefix("predicted", y), predictions, func(p Prediction) float64 { return p.Value }),
	}, rangeColumns(y, predictions, Prediction.single)[1:], []series.Series{
		column("speedup", predictions, func(p Prediction) float64 { return p.Speedup.Value }),
	}, rangeColumns("efficiency", predictions, func(p Prediction) Range { return p.Efficiency }))
	if r.hours() > 0 {
		columns = append(columns, column("node_time_hours", predictions, func(p Prediction) float64 { return p.NodeHours.Value }))
	}
	return columns
}

// Predictions returns a row for each count, with the forecast and its interval, the
// speed-up, the efficiency and, for a time with a unit, the node-hours.
func (r *Result) Predictions(ctx context.Context, counts ...float64) (dataframe.DataFrame, error) {
	if r.empty() {
		return dataframe.DataFrame{}, errEmpty
	}
	predictions, err := r.atEach(ctx, counts)
	if err != nil {
		return dataframe.DataFrame{}, err
	}
	return frame.New(r.columns(predictions)...)
}

// Frame is [Result.Predictions] at the largest run, and at 2, 4, 8 and 16 times that.
func (r *Result) Frame() dataframe.DataFrame {
	if r.empty() {
		return dataframe.DataFrame{Err: errEmpty}
	}
	return dataframe.New(r.columns(each(wholeSteps(r.largest(), r.horizon(), 1), r.at))...)
}

// Laws returns a row for each law, the best supported first, with its probability
// and the median of its own curves at a count. They show how far plausible models
// disagree. The forecast also allows for departures from them all.
func (r *Result) Laws(count float64) (dataframe.DataFrame, error) {
	if err := r.checkCount([]float64{count}); err != nil {
		return dataframe.DataFrame{}, err
	}
	order := r.ranked()
	return frame.New(
		column("law", order, func(i int) string { return r.laws[i].name }),
		column("support_pct", order, func(i int) float64 { return math.Round(1000*r.posterior.support[i]) / 10 }),
		column(unit.Prefix("predicted", r.Data.YName), order, func(i int) float64 { return r.value(count, r.posterior.byLaw(i, count)) }))
}

// ranked lists the laws' indices by falling support.
func (r *Result) ranked() []int {
	order := make([]int, len(r.laws))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.posterior.support[b], r.posterior.support[a]) })
	return order
}

func (r *Result) summary() []display.Data {
	if r.empty() {
		return []display.Data{display.Text("an empty forecast.Result")}
	}
	x := r.Data.XNames[0]
	leaders := each(r.ranked()[:3], func(i int) string {
		name, _, _ := strings.Cut(r.laws[i].name, ":")
		return name + " " + percent(rounded(r.posterior.support[i], 2))
	})
	head := fmt.Sprintf("%s: %s at %s, from %s to %s.\n%s\nBest supported laws: %s.\nSpeed-up and efficiency are relative to %s = %s. Intervals are %s.",
		r.Name, prose.Count(len(r.Data.Y), "run"), prose.Count(len(r.measured), "count"), short(r.least()), short(r.largest()),
		r.assumed(), strings.Join(leaders, ", "), x, short(r.least()), percent(r.Level))
	return []display.Data{display.Text(head), brief(r.Frame()), display.Warnings(r.Warnings...)}
}

// Report shows what was assumed, the forecast of larger runs, the warnings and the plots.
func (r *Result) Report() []display.Data {
	if r.empty() {
		return r.summary()
	}
	curve := r.curve(r.horizon())
	return append(r.summary(), chart.Panels(3, r.plot(curve), r.speedupPlot(curve), r.efficiencyPlot(curve).NoLegend()).Size(11, 3.6).Report()...)
}

// String gives the report without its plots.
func (r *Result) String() string { return prose.Plain(r.summary()) }

// Plot draws the runs, and the forecast with its band up to a count.
func (r *Result) Plot(upTo float64) *chart.Chart { return r.chart(upTo, r.plot) }

// SpeedupPlot is [Result.Plot] for the speed-up.
func (r *Result) SpeedupPlot(upTo float64) *chart.Chart { return r.chart(upTo, r.speedupPlot) }

// EfficiencyPlot is [Result.Plot] for the efficiency.
func (r *Result) EfficiencyPlot(upTo float64) *chart.Chart { return r.chart(upTo, r.efficiencyPlot) }

func (r *Result) chart(upTo float64, draw func([]Prediction) *chart.Chart) *chart.Chart {
	if err := r.checkCount([]float64{upTo}); err != nil {
		return failed(err)
	}
	return draw(r.curve(upTo))
}

func (r *Result) curve(upTo float64) []Prediction {
	return each(spaced(r.least(), max(upTo, r.largest()), 49), r.at)
}

// draw plots one quantity, which measured finds from a run's count and log cost.
func (r *Result) draw(curve []Prediction, get func(Prediction) Range, measured func(count, logCost float64) float64) *chart.Chart {
	counts := each(curve, func(p Prediction) float64 { return p.count })
	c := banded(chart.New().LogX().XLabel(unit.Label(r.Data.XNames[0])), "forecast", counts, each(curve, get))
	var xs, ys [2][]float64
	for i, y := range r.Data.Y {
		count, kind := r.Data.X[i][0], 0
		if _, outlier := slices.BinarySearch(r.Outliers, i); outlier {
			kind = 1
		}
		xs[kind], ys[kind] = append(xs[kind], count), append(ys[kind], measured(count, r.logCost(count, y)))
	}
	c.Points("measured", xs[0], ys[0])
	if xs[1] != nil {
		c.Points("discounted", xs[1], ys[1], chart.Like("measured"), chart.Hollow())
	}
	return c
}

func (r *Result) plot(curve []Prediction) *chart.Chart {
	return r.draw(curve, Prediction.single, r.value).LogY().YLabel(unit.Label(r.Data.YName))
}

func (r *Result) speedupPlot(curve []Prediction) *chart.Chart {
	ends := []float64{r.least(), curve[len(curve)-1].count}
	return r.draw(curve, func(p Prediction) Range { return p.Speedup }, func(count, logCost float64) float64 {
		return r.efficiency(logCost) * count / r.least()
	}).Line("ideal", ends, []float64{1, ends[1] / ends[0]}, chart.Dashed()).LogY().YLabel("speed-up")
}

func (r *Result) efficiencyPlot(curve []Prediction) *chart.Chart {
	return r.draw(curve, func(p Prediction) Range { return p.Efficiency.times(100) }, func(_, logCost float64) float64 {
		return 100 * r.efficiency(logCost)
	}).YRange(0, math.Inf(1)).YLabel("efficiency (%)")
}

// Report shows the forecast, its interval and its warnings.
func (p Prediction) Report() []display.Data {
	if p.result == nil {
		return []display.Data{display.Text("an empty forecast.Prediction")}
	}
	d := p.result.Data
	head := fmt.Sprintf("%s = %v at %s = %s.\nSpeed-up %v, efficiency %s.", d.YName, p.single(), d.XNames[0], short(p.count), p.Speedup, p.Efficiency.format(percent))
	if p.NodeHours.Value > 0 {
		head += fmt.Sprintf(" A run costs %v hours × %s.", p.NodeHours, d.XNames[0])
	}
	return []display.Data{display.Text(head + " Intervals are " + percent(p.result.Level) + "."), display.Warnings(p.Warnings...)}
}

// String gives the report as text.
func (p Prediction) String() string { return prose.Plain(p.Report()) }

// Frame returns each measurement with its forecast, interval and error.
func (s *Score) Frame() dataframe.DataFrame {
	if s == nil || s.result == nil {
		return dataframe.DataFrame{Err: errEmpty}
	}
	errs := make([]float64, len(s.Predictions))
	for i, p := range s.Predictions {
		errs[i] = 100 * (p.Value/s.Data.Y[i] - 1)
	}
	columns := s.result.columns(s.Predictions)
	return dataframe.New(columns[0], frame.Column(s.Data.YName, s.Data.Y), columns[1], columns[2], columns[3], frame.Column("error_pct", errs))
}

func (s *Score) summary() []display.Data {
	if s == nil || s.result == nil {
		return []display.Data{display.Text("an empty forecast.Score")}
	}
	return []display.Data{display.Text(fmt.Sprintf("On %s: mean error %s, median %s, worst %s. The %s intervals hold %s of them.",
		prose.Count(len(s.Data.Y), "measurement"), percent(s.MeanError), percent(s.MedianError), percent(s.WorstError), percent(s.Level), percent(s.Coverage))),
		brief(s.Frame()), display.Warnings(s.Warnings...)}
}

// Report shows the errors, the coverage, and the runs on the forecast's plot.
func (s *Score) Report() []display.Data {
	if s == nil || s.result == nil {
		return s.summary()
	}
	counts := countsOf(s.Data)
	return append(s.summary(), s.result.Plot(slices.Max(counts)).Points("checked", counts, s.Data.Y).Report()...)
}

// String gives the report without its plot.
func (s *Score) String() string { return prose.Plain(s.summary()) }
