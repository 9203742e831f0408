package chart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gpusim/simlib/unit"
)

// Limits on the distinct values of a column.
const (
	maxPanels     = 48
	maxCategories = 200
	maxCells      = 2000 // along one side of a heat map
)

// A group is the rows of one series in one panel.
type group struct {
	panel       int
	slot, slots int // its place among the series that share each category
	rows        []int
	y           []float64 // for all rows of the dataframe
	template    layer
}

// A table is the source's columns as numbers, with its rows in groups.
type table struct {
	*source
	scene     *scene
	x         []float64
	low, high []float64
	groups    []group
	repeats   int // the most rows that were drawn as one
}

// expand turns the dataframe into the scene's panels and layers.
func (src *source) expand(c *Chart, s *scene) error {
	switch {
	case src.df.Err != nil:
		return fmt.Errorf("the dataframe holds an error: %w", src.df.Err)
	case src.df.Nrow() == 0:
		return errors.New("the dataframe has no rows")
	case len(src.ys) == 0 && src.kind != histogramChart:
		return errors.New("name a column for y after the one for x")
	}
	facets, err := src.factor(src.facet, maxPanels, "panels")
	if err != nil {
		return err
	}
	s.free, s.panels = src.free, make([]panel, len(facets.names))
	for i := range s.panels {
		s.panels[i] = panel{name: facets.names[i], title: facets.labels[i]}
	}
	all := make([]int, src.df.Nrow())
	for i := range all {
		all[i] = i
	}
	t := &table{source: src, scene: s}
	if src.kind == heatChart {
		err = t.heatMap(facets.split(all), c.logColor)
	} else if err = t.read(facets.split(all), c.layers); err == nil {
		err = t.draw()
	}
	return err
}

func (a *axis) suggest(label string) {
	if !a.labelled {
		a.label = label
	}
}

func (t *table) read(panels [][]int, overlays []layer) error {
	x, err := t.column(t.source.x)
	if err != nil {
		return err
	}
	t.scene.x.suggest(unit.Label(x.name))
	if t.kind == barChart || t.kind == boxChart || !x.numeric && t.kind != histogramChart {
		f, err := t.factor(x.name, maxCategories, "one axis")
		if err != nil {
			return err
		}
		t.x, t.scene.x.categories = f.positions(), f.names
	} else if t.x, err = t.numbers(x.name); err != nil {
		return err
	}
	by, err := t.factor(t.by, maxSeries, "a legend")
	if err != nil {
		return err
	}
	ys := t.ys
	if t.kind == histogramChart {
		ys = []string{x.name}
	}
	named := slices.ContainsFunc(overlays, func(l layer) bool { return l.name != "" && (l.mark == lineMark || l.mark == pointMark) })
	for j, name := range ys {
		y, err := t.numbersLike(name, ys[0])
		if err != nil {
			return err
		}
		if err := t.readInterval(y); err != nil {
			return err
		}
		for p, rows := range panels {
			for k, rows := range by.split(rows) {
				l := layer{name: by.names[k], label: by.labels[k]}
				switch {
				case t.by == "" && (len(ys) > 1 || named):
					l.name, l.label = name, quantity(name)
				case t.by == "":
					l.name = name
				case len(ys) > 1:
					l.name, l.label = l.name+", "+name, l.label+", "+quantity(name)
				}
				g := group{panel: p, slot: k*len(ys) + j, slots: len(by.names) * len(ys), rows: rows, y: y, template: l}
				if g.template.rank = g.slots - g.slot; t.by == x.name { // the colours repeat the axis, so the bars need not make room
					g.slot, g.slots = j, len(ys)
				}
				if len(rows) > 0 {
					t.groups = append(t.groups, g)
				}
			}
		}
	}
	slices.SortStableFunc(t.groups, func(a, b group) int { return b.template.rank - a.template.rank })
	return nil
}

func (t *table) readInterval(y []float64) error {
	if t.source.low+t.source.high+t.plusMinus == "" {
		return nil
	}
	if len(t.ys) > 1 {
		return errors.New("an interval belongs to one y column: draw one, or melt the columns and use By")
	}
	var errLow, errHigh error
	t.low, errLow = t.numbersLike(cmp.Or(t.plusMinus, t.source.low), t.ys[0])
	t.high, errHigh = t.numbersLike(cmp.Or(t.plusMinus, t.source.high), t.ys[0])
	if err := cmp.Or(errLow, errHigh); err != nil {
		return err
	}
	for i := 0; t.plusMinus != "" && i < len(y); i++ {
		if t.low[i] < 0 {
			return fmt.Errorf("the column %q holds %g, and a spread cannot be negative", t.plusMinus, t.low[i])
		}
		t.low[i], t.high[i] = y[i]-t.low[i], y[i]+t.high[i]
	}
	return nil
}

func (t *table) draw() error {
	if t.kind == histogramChart {
		return t.histogram()
	}
	for _, g := range t.groups {
		if t.kind == boxChart {
			t.boxes(g)
		} else if err := t.series(g); err != nil {
			return err
		}
	}
	label := sharedLabel(t.ys)
	if t.repeats > 1 {
		label = medianLabel(label)
		t.scene.notes = append(t.scene.notes, fmt.Sprintf("Drawn as the median and the range of up to %d rows at each %s.", t.repeats, t.source.x))
	}
	t.scene.y.suggest(label)
	return nil
}

// emit adds a layer of a group to its panel.
func (t *table) emit(g group, m mark, fill func(*layer)) {
	l := g.template
	l.mark = m
	fill(&l)
	p := &t.scene.panels[g.panel]
	p.layers = append(p.layers, l)
}

// dodge moves a group's positions to its own share of each category, and returns half that share's width.
func (g group) dodge(x []float64, width float64) float64 {
	share := width / float64(g.slots)
	for i := range x {
		x[i] += (float64(g.slot)+0.5)*share - width/2
	}
	return share / 2
}

func shift(x []float64, by float64) []float64 {
	moved := make([]float64, len(x))
	for i := range x {
		moved[i] = x[i] + by
	}
	return moved
}

func (t *table) series(g group) error {
	x, y, low, high := pick(t.x, g.rows), pick(g.y, g.rows), pick(t.low, g.rows), pick(t.high, g.rows)
	if t.kind != scatterChart {
		if m := t.medians(g); m.most > 1 && low != nil {
			return fmt.Errorf("%d rows share one value of %q, and each has an interval: tell them apart with By or Facet, or summarise them first",
				m.most, t.source.x)
		} else if m.most > 1 {
			x, y, low, high, t.repeats = m.x, m.y, m.low, m.high, max(t.repeats, m.most)
			t.scene.left.missing += m.missing
		}
	}
	interval := errorMark
	switch t.kind {
	case scatterChart:
		if t.scene.x.categories != nil {
			g.dodge(x, 0.5)
		}
		t.emit(g, pointMark, func(l *layer) { l.x, l.y = x, y })
	case lineChart:
		const fewPoints = 40
		interval = bandMark
		t.emit(g, lineMark, func(l *layer) { l.x, l.y, l.marked = x, y, len(x) <= fewPoints })
	case barChart:
		half := 0.94 * g.dodge(x, 0.8)
		t.emit(g, barMark, func(l *layer) {
			l.x, l.right, l.low, l.high, l.grounded = shift(x, -half), shift(x, half), make([]float64, len(x)), y, true
		})
		g.template.color, g.template.label = ink, ""
	}
	if low != nil {
		// A row that has no point has been counted once already.
		var rows []int
		for i := range x {
			if t.scene.x.holds(x[i]) && t.scene.y.holds(y[i]) {
				rows = append(rows, i)
			}
		}
		t.emit(g, interval, func(l *layer) { l.x, l.low, l.high = pick(x, rows), pick(low, rows), pick(high, rows) })
	}
	return nil
}

// byX calls f for each distinct x of a group, rising, with its rows' y values
// rising, and returns how many of those are NaN and so were held back.
func (t *table) byX(g group, f func(x float64, ys []float64)) (missing int) {
	rows := slices.Clone(g.rows)
	sortByValue(rows, t.x)
	var ys []float64
	for k, i := range rows {
		if math.IsNaN(g.y[i]) {
			missing++
		} else {
			ys = append(ys, g.y[i])
		}
		if k+1 == len(rows) || t.x[rows[k+1]] != t.x[i] {
			slices.Sort(ys)
			f(t.x[i], ys)
			ys = ys[:0]
		}
	}
	return missing
}

type summary struct {
	x, y, low, high []float64
	most, missing   int
}

func (t *table) medians(g group) (s summary) {
	s.missing += t.byX(g, func(x float64, ys []float64) {
		if len(ys) == 0 { // stays as a gap, which is counted when the layer is cleaned
			ys = []float64{math.NaN()}
			s.missing--
		}
		s.x, s.y = append(s.x, x), append(s.y, quantile(ys, 0.5))
		s.low, s.high = append(s.low, ys[0]), append(s.high, ys[len(ys)-1])
		s.most = max(s.most, len(ys))
	})
	return s
}

// quantile interpolates between sorted values, as NumPy and R do by default.
func quantile(sorted []float64, p float64) float64 {
	whole, fraction := math.Modf(p * float64(len(sorted)-1))
	if fraction == 0 {
		return sorted[int(whole)]
	}
	return sorted[int(whole)]*(1-fraction) + sorted[int(whole)+1]*fraction
}
