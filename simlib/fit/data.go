// Package fit calibrates models against measurements, finds a formula when there
// is no model yet, and says how sure each answer is.
//
// [From] takes the measurements from a dataframe. [Calibrate] fits the constants
// of a [Model]: a [Formula], a Go function wrapped by [Func], or a simulator. The
// [Result] shows itself as tables and plots, and predicts in the columns' units.
package fit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"gpusim/simlib/display"
	"gpusim/simlib/internal/prose"
	"gpusim/simlib/unit"
)

// Data holds measurements of one quantity against its inputs, a row each, in the
// units that the names give. Rows with equal inputs are repeats of one point.
type Data struct {
	YName  string   // the measured column, such as "time_ms"
	XNames []string // the input columns
	Y      []float64
	X      [][]float64 // X[i] holds the inputs of Y[i]
	// Weights, if not nil, says how much each row counts. A row of weight 4 is
	// taken to have half the scatter of a row of weight 1.
	Weights []float64
}

// From takes the measured column y and the input columns xs from a dataframe.
// Nothing is rescaled: predictions, intervals, formulas and axes use these
// columns' units. Every y must be above zero, and no value may be missing.
func From(df dataframe.DataFrame, y string, xs ...string) (Data, error) {
	if len(xs) == 0 {
		return Data{}, fmt.Errorf("fit: name at least one input column, as in fit.From(df, %q, \"n\")", y)
	}
	d := Data{YName: y, XNames: slices.Clone(xs)}
	var err error
	if d.Y, err = numbers(df, y); err != nil {
		return Data{}, err
	}
	if d.X, err = inputRows(df, xs); err != nil {
		return Data{}, err
	}
	if err := d.Check(); err != nil {
		return Data{}, err
	}
	return d, nil
}

// column returns a dataframe's column, or an error that lists those there are.
func column(df dataframe.DataFrame, name string) (series.Series, error) {
	if df.Err != nil {
		return series.Series{}, fmt.Errorf("fit: the dataframe holds an error: %w", df.Err)
	}
	if !slices.Contains(df.Names(), name) {
		return series.Series{}, fmt.Errorf("fit: there is no column %q; the columns are %q", name, df.Names())
	}
	return df.Col(name), nil
}

func numbers(df dataframe.DataFrame, name string) ([]float64, error) {
	col, err := column(df, name)
	if err != nil {
		return nil, err
	}
	values := col.Float()
	for i, v := range values {
		switch e := col.Elem(i); {
		case finite(v):
		case e.Type() == series.String && !e.IsNA() && e.String() != "":
			return nil, fmt.Errorf("fit: column %q holds the text %q in row %d; give a column of numbers", name, e.String(), i+1)
		default:
			return nil, notFinite(name, i, v)
		}
	}
	return values, nil
}

func notFinite(name string, row int, v float64) error {
	return fmt.Errorf("fit: column %q is %v in row %d; filter that row out or fill the value in", name, v, row+1)
}

func inputRows(df dataframe.DataFrame, names []string) ([][]float64, error) {
	rows := make([][]float64, df.Nrow())
	for _, name := range names {
		values, err := numbers(df, name)
		if err != nil {
			return nil, err
		}
		for i, v := range values {
			rows[i] = append(rows[i], v)
		}
	}
	return rows, nil
}

// Check reports what makes d unusable. [From] and every fit call it.
func (d Data) Check() error {
	switch {
	case len(d.Y) == 0:
		return errors.New("fit: the data has no rows; check the filter that made it")
	case len(d.XNames) == 0:
		return errors.New("fit: the data names no input column; make it with fit.From")
	case len(d.X) != len(d.Y):
		return fmt.Errorf("fit: the data has %d measurements but %d rows of inputs", len(d.Y), len(d.X))
	case d.Weights != nil && len(d.Weights) != len(d.Y):
		return fmt.Errorf("fit: the data has %d measurements but %d weights; give one weight a row", len(d.Y), len(d.Weights))
	}
	for j, name := range d.XNames {
		if name == d.YName || slices.Contains(d.XNames[:j], name) {
			return fmt.Errorf("fit: column %q is named twice; name each column once", name)
		}
	}
	for i, y := range d.Y {
		if len(d.X[i]) != len(d.XNames) {
			return fmt.Errorf("fit: row %d has %d inputs, but the inputs are %q", i+1, len(d.X[i]), d.XNames)
		}
		for j, x := range d.X[i] {
			if !finite(x) {
				return notFinite(d.XNames[j], i, x)
			}
		}
		if !finite(y) {
			return notFinite(d.YName, i, y)
		}
		if y <= 0 {
			return fmt.Errorf("fit: column %q is %v in row %d (%s), and a zero or negative measurement has no relative error; filter that row out, or time more work so that the clock can resolve it",
				d.YName, y, i+1, d.describe(d.X[i]))
		}
		if w := d.weight(i); !finite(w) || w <= 0 {
			return fmt.Errorf("fit: the weight of row %d is %v; weights must be above zero, so filter out a row that should not count", i+1, w)
		}
	}
	return nil
}

// Where returns the rows whose inputs satisfy keep.
func (d Data) Where(keep func(x []float64) bool) Data {
	var rows []int
	for i, x := range d.X {
		if keep(slices.Clone(x)) {
			rows = append(rows, i)
		}
	}
	return d.subset(rows)
}

// subset returns a deep copy of some rows.
func (d Data) subset(rows []int) Data {
	s := Data{YName: d.YName, XNames: slices.Clone(d.XNames)}
	for _, i := range rows {
		s.X, s.Y = append(s.X, slices.Clone(d.X[i])), append(s.Y, d.Y[i])
		if d.Weights != nil {
			s.Weights = append(s.Weights, d.Weights[i])
		}
	}
	return s
}

func (d Data) clone() Data { return d.Where(func([]float64) bool { return true }) }

// Medians returns one row for each point, with the median of its repeats and the
// mean of their weights, in order of first appearance.
func (d Data) Medians() Data {
	m := Data{YName: d.YName, XNames: slices.Clone(d.XNames)}
	for _, rows := range d.repeats() {
		var ys []float64
		var weight float64
		for _, i := range rows {
			ys, weight = append(ys, d.Y[i]), weight+d.weight(i)
		}
		m.X, m.Y = append(m.X, slices.Clone(d.X[rows[0]])), append(m.Y, median(ys))
		if d.Weights != nil {
			m.Weights = append(m.Weights, weight/float64(len(rows)))
		}
	}
	return m
}

// repeats lists the rows of each distinct point, in order of first appearance.
func (d Data) repeats() [][]int {
	var points [][]int
	seen := map[string]int{}
	var key []byte
	for i, x := range d.X {
		key = key[:0]
		for _, v := range x {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v))
		}
		k, ok := seen[string(key)]
		if !ok {
			k, seen[string(key)], points = len(points), len(points), append(points, nil)
		}
		points[k] = append(points[k], i)
	}
	return points
}

func (d Data) weight(row int) float64 {
	if d.Weights == nil {
		return 1
	}
	return d.Weights[row]
}

// input returns the values of input j.
func (d Data) input(j int) []float64 {
	values := make([]float64, len(d.X))
	for i, x := range d.X {
		values[i] = x[j]
	}
	return values
}

// levels returns the distinct values of input j, in rising order.
func (d Data) levels(j int) []float64 {
	values := d.input(j)
	slices.Sort(values)
	return slices.Compact(values)
}

// describe names a point, as in "n = 512, block = 16".
func (d Data) describe(x []float64) string { return assignments(d.XNames, x) }

func assignments(names []string, values []float64) string {
	parts := make([]string, len(values))
	for j, v := range values {
		parts[j] = names[j] + " = " + display.Number(v)
	}
	return strings.Join(parts, ", ")
}

// Unit returns the unit of the measured column, which is the zero Unit if its
// name has none.
func (d Data) Unit() unit.Unit { return unit.Of(d.YName) }

// Frame returns the inputs and the measurements as a dataframe.
func (d Data) Frame() dataframe.DataFrame {
	return dataframe.New(append(d.inputColumns(), series.New(d.Y, series.Float, d.YName))...)
}

func (d Data) inputColumns() []series.Series {
	var columns []series.Series
	for j, name := range d.XNames {
		columns = append(columns, series.New(d.input(j), series.Float, name))
	}
	return columns
}

// String says what d holds.
func (d Data) String() string {
	return fmt.Sprintf("%s against %s: %s at %s", d.YName, strings.Join(d.XNames, ", "),
		prose.Count(len(d.Y), "measurement"), prose.Count(len(d.repeats()), "point"))
}

// Report shows what d holds, and its rows.
func (d Data) Report() []display.Data {
	if err := d.Check(); err != nil {
		return []display.Data{display.Warnings(err.Error())}
	}
	return []display.Data{display.Text(d.String()), display.Table(d.Frame())}
}
