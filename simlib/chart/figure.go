package chart

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"gpusim/simlib/display"
)

// A Figure is several charts on one page, with their axes in line.
type Figure struct {
	charts  []*Chart
	columns int
	title   string
	size    vg.Point
	err     error
}

// Panels sets charts in rows of the given number of columns. For one chart for
// each value of a column, use [Chart.Facet].
func Panels(columns int, charts ...*Chart) *Figure {
	f := &Figure{charts: slices.Clone(charts), columns: min(columns, len(charts))}
	switch {
	case len(charts) == 0 || len(charts) > maxPanels || slices.Contains(charts, nil):
		f.err = fmt.Errorf("chart: Panels needs from 1 to %d charts, none of them nil", maxPanels)
	case columns < 1:
		f.err = fmt.Errorf("chart: Panels needs at least 1 column, not %d", columns)
	}
	return f
}

// Title sets the text above the figure.
func (f *Figure) Title(text string) *Figure {
	f.title = text
	return f
}

// Size sets the whole figure's size in inches, as [Chart.Size] does.
func (f *Figure) Size(width, height float64) *Figure {
	size, err := inches(width, height)
	if f.size = size; err != nil && f.err == nil {
		f.err = fmt.Errorf("chart: %w", err)
	}
	return f
}

func (f *Figure) sheet() (sh *sheet, err error) {
	defer guard(&err)
	if f.err != nil {
		return nil, f.err
	}
	sh = &sheet{size: cmp.Or(f.size, defaultGridSize(f.columns, len(f.charts))), columns: f.columns}
	sh.title = wrap(f.title, titleSize, sh.size.X-2*pageMargin)
	cell := sh.cell(len(f.charts)).Add(vg.Point{X: 2 * pageMargin, Y: 2 * pageMargin})
	if min(cell.X, cell.Y) < vg.Inch/2 {
		return nil, errors.New("chart: the figure is too small for its panels: give a larger Size")
	}
	var captions []string
	for i, c := range f.charts {
		part, err := c.sheet(cell)
		if err != nil {
			return nil, fmt.Errorf("%w (in panel %d)", err, i+1)
		}
		if c.faceted() {
			return nil, fmt.Errorf("chart: panel %d has panels of its own: show it alone, or drop its Facet", i+1)
		}
		sh.plots, captions = append(sh.plots, part.plots...), append(captions, part.caption)
		for _, w := range part.warnings {
			sh.warnings = append(sh.warnings, fmt.Sprintf("panel %d: %s", i+1, w))
		}
		for _, note := range part.notes {
			sh.notes = append(sh.notes, fmt.Sprintf("Panel %d: %s", i+1, note))
		}
	}
	sh.caption = cmp.Or(f.title, strings.Join(slices.DeleteFunc(captions, func(s string) bool { return s == "" }), "; "))
	return sh, sh.checkRoom()
}

// Report shows the figure and its warnings.
func (f *Figure) Report() []display.Data { return report(f.sheet()) }

// String returns the figure's caption and warnings.
func (f *Figure) String() string { return describe(f.sheet()) }

// Err returns the reason why the figure cannot be drawn, or nil.
func (f *Figure) Err() error {
	_, err := f.sheet()
	return err
}

// Save writes the figure to a file, as [Chart.Save] does.
func (f *Figure) Save(path string) error {
	sh, err := f.sheet()
	if err != nil {
		return err
	}
	return sh.save(path)
}
