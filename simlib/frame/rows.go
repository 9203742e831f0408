package frame

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gpusim/simlib/internal/prose"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
)

// A Row is one row of a dataframe, as [Filter] and [Derive] pass it to a
// function. A wrong name or type makes that call return an error.
type Row struct {
	// Index counts the rows from 0.
	Index int
	scan  *scan
}

type scan struct {
	cols  map[string]col
	names []string
	err   error
}

func (r Row) col(name string, numeric bool) (col, bool) {
	c, ok := r.scan.cols[name]
	if r.scan.err == nil && !ok {
		r.scan.err = noColumn(r.scan.names, name)
	} else if r.scan.err == nil && numeric {
		r.scan.err = c.needNumbers()
	}
	return c, r.scan.err == nil
}

// Float returns a number, or NaN if it is missing.
func (r Row) Float(column string) float64 {
	x := math.NaN()
	if c, ok := r.col(column, true); ok {
		x, r.scan.err = c.float(r.Index)
	}
	return x
}

// Int returns a whole number.
func (r Row) Int(column string) int {
	v := 0
	if c, ok := r.col(column, true); ok {
		v, r.scan.err = c.int(r.Index)
	}
	return v
}

// Text returns any cell as text.
func (r Row) Text(column string) string {
	if c, ok := r.col(column, false); ok {
		return c.text(r.Index)
	}
	return ""
}

// Bool returns a truth value, or false if it is missing.
func (r Row) Bool(column string) bool {
	c, ok := r.col(column, false)
	if ok && c.kind != series.Bool {
		r.scan.err = fmt.Errorf("column %q holds %s values, not true and false", column, c.kind)
	}
	return ok && c.text(r.Index) == "true"
}

// Missing reports whether a cell has no value.
func (r Row) Missing(column string) bool {
	c, ok := r.col(column, false)
	return ok && c.missing(r.Index)
}

// mapRows calls f on every row.
func mapRows[T any](df dataframe.DataFrame, f func(Row) T) (values []T, err error) {
	cols, err := all(df)
	if err != nil {
		return nil, err
	}
	if f == nil {
		return nil, errors.New("the function is nil")
	}
	s := &scan{cols: map[string]col{}, names: df.Names()}
	for _, c := range cols {
		s.cols[c.name] = c
	}
	defer func() {
		// After a wrong name f works on zeros, and may divide by one.
		if s.err != nil {
			_ = recover()
			values, err = nil, s.err
		}
	}()
	values = make([]T, df.Nrow())
	for i := 0; i < len(values) && s.err == nil; i++ {
		values[i] = f(Row{i, s})
	}
	return values, nil
}

func indexes(n int, keep func(int) bool) []int {
	var rows []int
	for i := range n {
		if keep == nil || keep(i) {
			rows = append(rows, i)
		}
	}
	return rows
}

// Filter returns the rows for which keep is true.
func Filter(df dataframe.DataFrame, keep func(Row) bool) (dataframe.DataFrame, error) {
	kept, err := mapRows(df, keep)
	if err != nil {
		return fail(err)
	}
	return subset(df, indexes(len(kept), func(i int) bool { return kept[i] }))
}

// Where returns the rows in which a column has one of the values. A value that
// no row has is an error, as it is most often a slip.
func Where[T Value](df dataframe.DataFrame, column string, values ...T) (dataframe.DataFrame, error) {
	c, err := findOne(df, column)
	if err != nil {
		return fail(err)
	}
	found := map[string]bool{}
	texts := make([]string, len(values))
	for k, v := range values {
		texts[k] = fmt.Sprint(v)
		if x, ok := any(v).(float64); ok {
			texts[k] = formatFloat(x)
		}
		found[texts[k]] = false
	}
	rows := indexes(c.len(), func(i int) bool {
		_, ok := found[c.text(i)]
		if ok {
			found[c.text(i)] = true
		}
		return ok
	})
	for _, text := range texts {
		if !found[text] {
			return fail(noValue(c, text))
		}
	}
	return subset(df, rows)
}

func noValue(c col, text string) error {
	var have []string
	for k, i := range group([]col{c}, c.len()).first {
		if k == 20 {
			have = append(have, "…")
			break
		}
		have = append(have, c.text(i))
	}
	return fmt.Errorf("no row has %q in column %q: its values are %q", text, c.name, have)
}

// DropMissing returns the rows that have a value in each of the columns, or in
// every column if none is named.
func DropMissing(df dataframe.DataFrame, columns ...string) (dataframe.DataFrame, error) {
	if len(columns) == 0 {
		columns = df.Names()
	}
	cols, err := find(df, columns...)
	if err != nil {
		return fail(err)
	}
	return subset(df, indexes(df.Nrow(), func(i int) bool { return !anyMissing(cols, i) }))
}

func anyMissing(cols []col, row int) bool {
	return slices.ContainsFunc(cols, func(c col) bool { return c.missing(row) })
}

// Head returns the first n rows, or all if there are fewer.
func Head(df dataframe.DataFrame, n int) (dataframe.DataFrame, error) {
	if n < 0 {
		return fail(fmt.Errorf("cannot take %d rows", n))
	}
	return subset(df, indexes(min(n, df.Nrow()), nil))
}

// Derive adds a column that f computes from each row, or replaces the column of
// that name.
func Derive[T Value](df dataframe.DataFrame, name string, f func(Row) T) (dataframe.DataFrame, error) {
	values, err := mapRows(df, f)
	if err != nil {
		return fail(err)
	}
	if floats, ok := any(values).([]float64); ok {
		warnNotFinite(name, floats)
	}
	return with(df, Column(name, values))
}

func warnNotFinite(name string, x []float64) {
	if bad := indexes(len(x), func(i int) bool { return math.IsNaN(x[i]) || math.IsInf(x[i], 0) }); len(bad) > 0 {
		warnf("column %q is missing or infinite in %s, first in row %d", name, prose.Count(len(bad), "row"), bad[0])
	}
}

// Sort orders the rows by the first column, then the second, and so on. A minus
// before a name, as in "-time_s", sorts downwards. Ties keep their order, and
// missing values come last.
func Sort(df dataframe.DataFrame, columns ...string) (dataframe.DataFrame, error) {
	if len(columns) == 0 {
		return fail(errors.New("name at least one column to sort by"))
	}
	var orders []func(a, b int) int
	for _, name := range columns {
		sign := 1
		if !slices.Contains(df.Names(), name) && strings.HasPrefix(name, "-") {
			name, sign = name[1:], -1
		}
		c, err := findOne(df, name)
		if err != nil {
			return fail(err)
		}
		switch c.kind {
		case series.Int:
			orders = append(orders, order(c, sign, func(i int) int { v, _ := c.at(i).Int(); return v }))
		case series.Float:
			orders = append(orders, order(c, sign, func(i int) float64 { return c.at(i).Float() }))
		default:
			orders = append(orders, order(c, sign, c.text))
		}
	}
	rows := indexes(df.Nrow(), nil)
	slices.SortFunc(rows, func(a, b int) int {
		for _, compare := range orders {
			if d := compare(a, b); d != 0 {
				return d
			}
		}
		return a - b
	})
	return subset(df, rows)
}

func order[T cmp.Ordered](c col, sign int, get func(int) T) func(a, b int) int {
	keys, last := make([]T, c.len()), make([]int8, c.len())
	for i := range keys {
		if c.missing(i) {
			last[i] = 1
		} else {
			keys[i] = get(i)
		}
	}
	return func(a, b int) int { return cmp.Or(int(last[a]-last[b]), sign*cmp.Compare(keys[a], keys[b])) }
}
