package fit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"gpusim/simlib/display"
	"gpusim/simlib/frame"
	"gpusim/simlib/internal/prose"
	"gpusim/simlib/unit"
)

// Groups are the series of a dataframe, each to be fitted on its own.
type Groups struct {
	By   []string   // the columns that tell the series apart
	Keys [][]string // each series' values in those columns
	Data []Data
}

// FromGroups is [From] for each combination of values in the columns by, in order
// of first appearance.
func FromGroups(df dataframe.DataFrame, by []string, y string, xs ...string) (Groups, error) {
	if _, err := From(df, y, xs...); err != nil {
		return Groups{}, err // with the row's number in the whole dataframe
	}
	parts, err := frame.GroupBy(df, by...).Split()
	if err != nil {
		return Groups{}, err
	}
	g := Groups{By: slices.Clone(by)}
	for _, part := range parts {
		d, err := From(part.Rows, y, xs...)
		if err != nil {
			return Groups{}, err
		}
		g.Keys, g.Data = append(g.Keys, part.Key), append(g.Data, d)
	}
	return g, nil
}

// String says how many series there are.
func (g Groups) String() string {
	return fmt.Sprintf("%s by %s", prose.Count(len(g.Data), "group"), list(g.By))
}

// Results holds a fit for each group that could be fitted.
type Results struct {
	By      []string
	Keys    [][]string
	Results []*Result
	// Warnings name the groups that could not be fitted, and say why.
	Warnings []string
}

// Calibrate runs [Calibrate] on each group. It fails only if every group does.
func (g Groups) Calibrate(ctx context.Context, m Model, s *Settings) (*Results, error) {
	if m == nil {
		_, err := bind(m, Data{})
		return nil, err
	}
	return g.fit(ctx, m, s)
}

// Search runs [Search] on each group. It fails only if every group does.
func (g Groups) Search(ctx context.Context, s *Settings) (*Results, error) { return g.fit(ctx, nil, s) }

func (g Groups) fit(ctx context.Context, m Model, s *Settings) (*Results, error) {
	if len(g.Data) == 0 || len(g.Keys) != len(g.Data) {
		return nil, fmt.Errorf("fit: there are %d groups and %d keys; make them with fit.FromGroups", len(g.Data), len(g.Keys))
	}
	settings, err := s.withDefaults()
	if err != nil {
		return nil, err
	}
	ctx, bar := display.Progress(ctx, "Fitting groups", len(g.Data))
	defer bar.Done()
	workers := 1 // a calibration uses every core itself
	if m == nil {
		workers = settings.Workers
	}
	results, errs := make([]*Result, len(g.Data)), make([]error, len(g.Data))
	if at, err := each(ctx, workers, len(g.Data), func() func(int) {
		return func(i int) {
			results[i], errs[i] = fitOrSearch(ctx, g.Data[i], m, s)
			bar.Add(1)
		}
	}); at >= 0 {
		return nil, fmt.Errorf("fit: the fit of %s %w", strings.Join(g.Keys[at], ", "), err)
	} else if err != nil {
		return nil, err
	}
	all := &Results{By: g.By}
	for i, r := range results {
		name := strings.Join(g.Keys[i], ", ")
		if errs[i] != nil {
			all.Warnings = append(all.Warnings, fmt.Sprintf("%s is left out: %v", name, errs[i]))
			continue
		}
		r.Name = cmp.Or(name, r.Name)
		all.Keys, all.Results = append(all.Keys, g.Keys[i]), append(all.Results, r)
	}
	if len(all.Results) == 0 {
		return nil, fmt.Errorf("%w (in the group %s; no group could be fitted)", errs[0], strings.Join(g.Keys[0], ", "))
	}
	return all, nil
}

// Get returns the fit of the group with this key.
func (rs *Results) Get(key ...string) (*Result, error) {
	i := slices.IndexFunc(rs.Keys, func(k []string) bool { return slices.Equal(k, key) })
	if i < 0 {
		return nil, fmt.Errorf("fit: no group has the key %q; give one value for each of %q, such as %q", key, rs.By, rs.Keys[0])
	}
	return rs.Results[i], nil
}

func (rs *Results) keyColumns() []series.Series {
	var columns []series.Series
	for j, name := range rs.By {
		columns = append(columns, field(name, rs.Keys, func(key []string) string { return key[j] }))
	}
	return columns
}

// Frame returns a row for each group, with its formula or constants, and its
// errors in percent.
func (rs *Results) Frame() dataframe.DataFrame {
	columns := rs.keyColumns()
	if first := rs.Results[0]; first.Candidates != nil {
		columns = append(columns, field("formula", rs.Results, func(r *Result) string { return r.Formula }))
	} else {
		for j, e := range first.Constants {
			if e.Status != Fixed {
				columns = append(columns, field(e.Name, rs.Results, func(r *Result) float64 { return r.values[j] }))
			}
		}
	}
	return dataframe.New(append(columns, errorColumns(rs.Results)...)...)
}

// At returns a row for each group, with its prediction at the inputs x, the
// interval, and whether that is an extrapolation.
func (rs *Results) At(x ...float64) (dataframe.DataFrame, error) {
	predictions := make([]Prediction, len(rs.Results))
	for i, r := range rs.Results {
		var err error
		if predictions[i], err = r.At(x...); err != nil {
			return dataframe.DataFrame{}, fmt.Errorf("%w (in the group %s)", err, r.Name)
		}
	}
	y := rs.Results[0].Data.YName
	return frame.New(slices.Concat(rs.keyColumns(),
		[]series.Series{field(unit.Prefix("predicted", y), predictions, func(p Prediction) float64 { return p.Value })},
		intervalColumns(y, predictions),
		[]series.Series{field("extrapolated", rs.Results, func(r *Result) bool { return !r.inside(x) })})...)
}

// Report shows the table, and which groups could not be fitted.
func (rs *Results) Report() []display.Data {
	return []display.Data{display.Table(rs.Frame()), display.Warnings(rs.Warnings...)}
}

// String gives the report as text.
func (rs *Results) String() string { return prose.Plain(rs.Report()) }
