package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"gpusim/simlib/chart"
	"gpusim/simlib/display"
	"gpusim/simlib/internal/prose"
	"gpusim/simlib/unit"
)

func (e *Estimate) symbol() string { return cmp.Or(e.design.Symbol, "flop/s") }

// Frame returns a row for each level, with its efficiency and its share of the loss.
func (e *Estimate) Frame() dataframe.DataFrame {
	if e.empty() {
		return dataframe.DataFrame{Err: errNoEstimate}
	}
	return dataframe.New(slices.Concat([]series.Series{
		column("level", e.Levels, func(l Loss) string { return l.Name }),
		column("fan_out", e.Levels, func(l Loss) int { return l.FanOut }),
		column("source", e.Levels, func(l Loss) string { return l.Source }),
	}, rangeColumns("efficiency", e.Levels, func(l Loss) Range { return l.Efficiency }), []series.Series{
		column("share_of_loss_pct", e.Levels, func(l Loss) float64 { return 100 * l.Share }),
	})...)
}

// Plot draws how much of its children's performance each level loses.
func (e *Estimate) Plot() *chart.Chart {
	if e.empty() {
		return failed(errNoEstimate)
	}
	return bars("level", each(e.Levels, func(l Loss) string { return l.Name }), "performance lost (%)", each(e.Levels, func(l Loss) Range {
		return l.Efficiency.through(func(x float64) float64 { return 100 * (1 - x) })
	})).Size(6, min(1.4+0.4*float64(len(e.Levels)), 12))
}

func (e *Estimate) summary() []display.Data {
	if e.empty() {
		return []display.Data{display.Text("an empty forecast.Estimate")}
	}
	d := e.design
	lines := []string{fmt.Sprintf("%s: %s units, %s.", e.Name, short(e.Units), e.Kind)}
	if d.Element != (Element{}) {
		lines[0] += fmt.Sprintf(" A unit is %s, %v times as fast as one processor.", d.Element.counts(), propagateOne(d.Element.speedup))
	}
	lines = append(lines, "Assumed: "+problem(e.Weak)+".")
	if !e.Weak && slices.ContainsFunc(d.stages, func(st stage) bool { return st.Efficiency.set() && st.above > 1 }) {
		lines[1] += " Given efficiencies are for each level's own part of it."
	}
	lines = append(lines, fmt.Sprintf("Efficiency %s, speed-up %v.", e.Efficiency.format(percent), e.Speedup))
	if e.Performance.set() {
		performance := e.Performance.format(func(x float64) string { return prefixed(x, e.symbol()) })
		if d.Symbol != "" { // it may have a prefix of its own
			performance = e.Performance.String() + " " + d.Symbol
		}
		lines = append(lines, "Performance "+performance+".")
	}
	if e.Time.set() {
		lines = append(lines, "A run takes "+e.Time.format(seconds)+".")
	}
	if e.Worst != "" {
		lines = append(lines, fmt.Sprintf("The most is lost at %q. Intervals are %s.", e.Worst, percent(e.settings.Level)))
	}
	if len(e.Conditions) > 0 && !slices.ContainsFunc(e.Conditions, func(c Condition) bool { return !c.Holds }) {
		lines = append(lines, "The conditions that could be checked hold.")
	}
	outputs := []display.Data{display.Text(strings.Join(lines, "\n"))}
	if len(e.Levels) > 0 {
		outputs = append(outputs, brief(e.Frame()))
	}
	return append(outputs, display.Warnings(e.Warnings...))
}

// Report shows the totals, the levels, the warnings and the plot.
func (e *Estimate) Report() []display.Data {
	if e.empty() || len(e.Levels) == 0 {
		return e.summary()
	}
	return append(e.summary(), e.Plot().Report()...)
}

// String gives the report without its plot.
func (e *Estimate) String() string { return prose.Plain(e.summary()) }

// Report shows the mix and its warnings.
func (m Mix) Report() []display.Data {
	return []display.Data{
		display.Text(fmt.Sprintf("Best: %s, %v times as fast as one processor, at a cost of %s.", m.counts(), m.Gain, short(m.Cost))),
		display.Warnings(m.Warnings...),
	}
}

// String gives the report as text.
func (m Mix) String() string { return prose.Plain(m.Report()) }

// A Comparison sets designs side by side.
type Comparison struct {
	Estimates []*Estimate
	Warnings  []string
}

// Compare sets the estimates of several designs side by side, in the order given.
// They must have different names, and the same kind of scaling and unit.
func Compare(estimates ...*Estimate) (*Comparison, error) {
	if len(estimates) == 0 || slices.ContainsFunc(estimates, (*Estimate).empty) {
		return nil, errors.New("forecast: give Compare one estimate or more, made by forecast.Hierarchy")
	}
	c := &Comparison{Estimates: slices.Clone(estimates)}
	for i, e := range estimates {
		first := estimates[0]
		switch {
		case slices.ContainsFunc(estimates[:i], func(other *Estimate) bool { return other.Name == e.Name }):
			return nil, fmt.Errorf("forecast: two designs are named %q; give each a Name of its own", e.Name)
		case e.Weak != first.Weak:
			return nil, fmt.Errorf("forecast: %q is for %s, and %q is not", e.Name, problem(e.Weak), first.Name)
		case e.symbol() != first.symbol() || e.Performance.set() != first.Performance.set():
			return nil, fmt.Errorf("forecast: %q and %q must both have a Performance with the same Symbol, or neither", e.Name, first.Name)
		}
		for _, warning := range e.Warnings {
			c.Warnings = append(c.Warnings, e.Name+": "+warning)
		}
	}
	ranked := slices.SortedStableFunc(slices.Values(estimates), func(a, b *Estimate) int { return cmp.Compare(b.merit().Value, a.merit().Value) })
	if len(ranked) > 1 && ranked[1].merit().High > ranked[0].merit().Low {
		c.Warnings = append(c.Warnings, fmt.Sprintf("The intervals of the best two, %q and %q, overlap. Their order is sure only if the uncertain inputs are ones that they share.", ranked[0].Name, ranked[1].Name))
	}
	return c, nil
}

// merit is the performance, or else the speed-up over one core or processor.
func (e *Estimate) merit() Range {
	if e.Performance.set() {
		return e.Performance
	}
	return e.Speedup.times(e.design.Element.speedup(central))
}

func (e *Estimate) meritName() string {
	if !e.Performance.set() {
		return "speedup"
	}
	if u, ok := unit.Parse(e.symbol()); ok {
		return unit.Join("performance", u)
	}
	return "performance (" + e.symbol() + ")"
}

func (c *Comparison) empty() bool { return c == nil || len(c.Estimates) == 0 }

// Frame returns a row for each design.
func (c *Comparison) Frame() dataframe.DataFrame {
	if c.empty() {
		return dataframe.DataFrame{Err: errNoEstimate}
	}
	all := c.Estimates
	columns := slices.Concat([]series.Series{
		column("design", all, func(e *Estimate) string { return e.Name }),
		column("units", all, func(e *Estimate) int { return int(e.Units) }),
		column("efficiency", all, func(e *Estimate) float64 { return e.Efficiency.Value }),
	}, rangeColumns(all[0].meritName(), all, (*Estimate).merit))
	if !slices.ContainsFunc(all, func(e *Estimate) bool { return !e.Time.set() }) {
		columns = append(columns, column("time_s", all, func(e *Estimate) float64 { return e.Time.Value }))
	}
	return dataframe.New(append(columns, column("loses_most", all, func(e *Estimate) string { return e.Worst }))...)
}

// Plot draws each design's performance, or its speed-up if that is not known.
func (c *Comparison) Plot() *chart.Chart {
	if c.empty() {
		return failed(errNoEstimate)
	}
	return bars("design", each(c.Estimates, func(e *Estimate) string { return e.Name }), unit.Label(c.Estimates[0].meritName()), each(c.Estimates, (*Estimate).merit)).
		Size(6, min(1.4+0.4*float64(len(c.Estimates)), 12))
}

func (c *Comparison) summary() []display.Data {
	if c.empty() {
		return []display.Data{display.Text("an empty forecast.Comparison")}
	}
	return []display.Data{brief(c.Frame()), display.Warnings(c.Warnings...)}
}

// Report shows the table, the warnings and the plot.
func (c *Comparison) Report() []display.Data { return append(c.summary(), c.Plot().Report()...) }

// String gives the report without its plot.
func (c *Comparison) String() string { return prose.Plain(c.summary()) }
