package frame

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/floats"

	"gpusim/simlib/display"
	"gpusim/simlib/internal/prose"
	"gpusim/simlib/unit"
)

// CompareSettings adjust [Compare]. Nil means the defaults.
type CompareSettings struct {
	// Baseline is the group that ratios are relative to. The default is the
	// first of those with the most cases.
	Baseline string
	// Pairwise compares each group on the cases that it shares with the
	// baseline, and not only on those that all groups share.
	Pairwise bool
}

// A Comparison ranks groups on the cases that they share.
type Comparison struct {
	Baseline string
	Warnings []string

	caption string
	table   dataframe.DataFrame
}

// Frame returns a row for each group, with the least time or the highest rate
// first. After the group, its columns are:
//   - ratio: the geometric mean of its value over the baseline's, case by case;
//   - min_ratio, max_ratio: the extremes of those ratios;
//   - the geometric mean of its values on those cases;
//   - shared: the number of those cases;
//   - missing: the number of cases that others have and it lacks.
func (c *Comparison) Frame() dataframe.DataFrame { return c.table }

// Compare ranks the groups of one column, such as devices, by another, such as
// times. A case is a combination of the columns in cases, such as a problem's
// shape, and its repeats are reduced to their median. Only cases that the groups
// share count, because a plain mean favours a group that ran only small ones.
func Compare(df dataframe.DataFrame, values, groups string, cases []string, s *CompareSettings) (*Comparison, error) {
	if s == nil {
		s = &CompareSettings{}
	}
	cols, err := find(df, append([]string{groups}, cases...)...)
	if err != nil {
		return nil, err
	}
	if len(cases) == 0 || slices.Contains(cases, groups) || slices.Contains(cases, values) {
		return nil, errors.New("name the columns that say which case a row is, such as its size, and neither the values nor the groups")
	}
	x, err := positive(df, values)
	if err != nil {
		return nil, err
	}
	byGroup, byCase := group(cols[:1], len(x)), group(cols[1:], len(x))
	if len(byGroup.first) < 2 {
		return nil, fmt.Errorf("column %q has %s, and a comparison needs two", groups, prose.Count(len(byGroup.first), "group"))
	}
	medians, holders := caseMedians(x, byGroup, byCase)
	name := func(g int) string { return cols[0].text(byGroup.first[g]) }
	order := indexes(len(medians), nil)
	base := slices.MaxFunc(order, func(a, b int) int { return len(medians[a]) - len(medians[b]) })
	if s.Baseline != "" {
		if base = slices.IndexFunc(order, func(g int) bool { return name(g) == s.Baseline }); base < 0 {
			return nil, noValue(cols[0], s.Baseline)
		}
	}

	c := &Comparison{Baseline: name(base)}
	ratio, least, most, level := make([]float64, len(order)), make([]float64, len(order)), make([]float64, len(order)), make([]float64, len(order))
	shared, missing := make([]int, len(order)), make([]int, len(order))
	measured := len(indexes(len(holders), func(k int) bool { return holders[k] > 0 }))
	for g, own := range medians {
		var ratios, levels []float64
		for _, k := range slices.Sorted(maps.Keys(own)) {
			if b, ok := medians[base][k]; ok && (s.Pairwise || holders[k] == len(medians)) {
				ratios, levels = append(ratios, own[k]/b), append(levels, own[k])
			}
		}
		shared[g], missing[g] = len(ratios), measured-len(own)
		if ratios == nil && !s.Pairwise {
			fewest := slices.MinFunc(order, func(a, b int) int { return len(medians[a]) - len(medians[b]) })
			return nil, fmt.Errorf("no case is shared by all %d groups (%s has the fewest, %d): leave groups out, or set Pairwise to compare each with the baseline",
				len(order), name(fewest), len(medians[fewest]))
		} else if ratios == nil {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s shares no case with %s, so it has no ratio", name(g), c.Baseline))
			ratios, levels = []float64{math.NaN()}, []float64{math.NaN()}
		}
		ratio[g], least[g], most[g], level[g] = geoMean(ratios), floats.Min(ratios), floats.Max(ratios), geoMean(levels)
	}
	if n := len(indexes(len(x), func(i int) bool { return math.IsNaN(x[i]) })); n > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("left out %s of %q", prose.Count(n, "missing value"), values))
	}
	if fewest := slices.Min(shared); s.Pairwise && fewest < shared[base] {
		c.Warnings = append(c.Warnings, "the rows rest on different cases, so compare each with the baseline and not with the others")
	} else if fewest < measured {
		c.Warnings = append(c.Warnings, fmt.Sprintf("only %d of the %d cases are shared by all groups, and the ratios hold for those alone", fewest, measured))
	}

	key := "ratio"
	if unit.Of(values).IsRate() {
		key = "-ratio"
	}
	c.caption = fmt.Sprintf("%s relative to %s, as a geometric mean over shared cases", unit.Label(values), c.Baseline)
	table, _ := New(cols[0].take(byGroup.first), Column("ratio", ratio), Column("min_ratio", least), Column("max_ratio", most),
		Column(unit.Prefix("geomean", values), level), Column("shared", shared), Column("missing", missing))
	if c.table, err = Sort(table, key); err != nil {
		return nil, err
	}
	return c, nil
}

// caseMedians returns each group's median for each of its cases, and how many
// groups have each case.
func caseMedians(x []float64, byGroup, byCase partition) (medians []map[int]float64, holders []int) {
	holders = make([]int, len(byCase.first))
	for _, rows := range byGroup.rows() {
		repeats := map[int][]float64{}
		for _, i := range rows {
			if !math.IsNaN(x[i]) {
				repeats[byCase.ids[i]] = append(repeats[byCase.ids[i]], x[i])
			}
		}
		own := map[int]float64{}
		for k, values := range repeats {
			own[k] = median(values)
			holders[k]++
		}
		medians = append(medians, own)
	}
	return medians, holders
}

// Report shows the table and the warnings.
func (c *Comparison) Report() []display.Data {
	return []display.Data{display.Text(c.caption), display.Table(c.table), display.Warnings(c.Warnings...)}
}

// String returns the report as plain text.
func (c *Comparison) String() string { return prose.Plain(c.Report()) }
