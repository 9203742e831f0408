package fit

import (
	"fmt"
	"math"
	"slices"
)

// A Method is a way to search for constants. The zero Method is the default, which
// needs far fewer runs than the others.
type Method struct {
	profile Profile
	staged  bool
}

// Grid is the original gpusim's optimiser. It tries every combination of a
// profile's values, and keeps the first of the best, with the first line varying
// slowest. Constants that the profile does not list keep their values. The loss
// Relative becomes MeanRelative, which is the original's score.
func Grid(p Profile) Method { return Method{profile: append(Profile{}, p...)} }

// Staged is the procedure of the gpusim paper. It tries each constant's values
// with the others held, then again in steps a tenth as large around the best, and
// then every combination of each best value and its two neighbours. In other
// respects it is like [Grid].
func Staged(p Profile) Method { return Method{profile: append(Profile{}, p...), staged: true} }

// maxGrid limits the runs of Grid and Staged, unless MaxRuns is set.
const maxGrid = 1_000_000

// An axis is the values to try for one constant.
type axis struct {
	constant int
	values   []float64
}

func (p *problem) axes() []axis {
	var axes []axis
	for _, s := range p.settings.Method.profile {
		j := slices.Index(constantNames(p.constants), s.Name)
		if s.Integer = p.constants[j].Integer; !p.constants[j].Fixed {
			values, _ := s.values() // checked by impose
			axes = append(axes, axis{j, values})
		}
	}
	return axes
}

// plan returns the number of runs that the method will make, or 0 if that is not
// known, and refuses a grid that is too large.
func (p *problem) plan() (int, error) {
	method := p.settings.Method
	if method.profile == nil {
		return 0, nil
	}
	if p.loss == Robust {
		return 0, fmt.Errorf("fit: Grid and Staged cannot use the %v loss, whose scale comes from a fit; use MeanRelative, which also resists outliers", p.loss)
	}
	grid, singly := 1.0, 0.0
	for _, a := range p.axes() {
		if n := float64(len(a.values)); method.staged {
			grid, singly = grid*3, singly+n+2*refinement+1
		} else {
			grid *= n
		}
	}
	limit := p.settings.MaxRuns
	if limit == 0 {
		limit = maxGrid
	}
	if grid+singly > float64(limit) {
		return 0, fmt.Errorf("fit: the profile needs %.0f runs and the limit is %d; take larger steps, raise MaxRuns, or use the default method", grid+singly, limit)
	}
	if p.limit = math.MaxInt; method.staged {
		return 0, nil
	}
	return int(grid), nil
}

// refinement is the number of parts into which the second stage cuts a step.
const refinement = 10

func (p *problem) followProfile() trial {
	axes := p.axes()
	t := trial{c: p.start(), cost: math.Inf(1)}
	if !p.settings.Method.staged {
		return p.grid(t, axes)
	}
	t = p.run(t.c)[0]
	for _, a := range axes {
		t = p.grid(t, []axis{a})
	}
	for k, a := range axes {
		c := p.constants[a.constant]
		near := neighbours(a.values, t.c[a.constant])
		axes[k].values = near[:1:1]
		for i := 1; i < len(near); i++ {
			from, to := c.coordinate(near[i-1]), c.coordinate(near[i])
			for part := 1.0; part < refinement; part++ {
				axes[k].values = append(axes[k].values, c.at(from+(to-from)*part/refinement))
			}
			axes[k].values = slices.Compact(append(axes[k].values, near[i]))
		}
		t = p.grid(t, axes[k:k+1])
	}
	for k, a := range axes {
		axes[k].values = neighbours(a.values, t.c[a.constant])
	}
	return p.grid(t, axes)
}

// neighbours returns v between the nearest of some rising values on each side.
func neighbours(values []float64, v float64) []float64 {
	at, found := slices.BinarySearch(values, v)
	above := values[at:]
	if found {
		above = above[1:]
	}
	return slices.Concat(values[max(at-1, 0):at], []float64{v}, above[:min(len(above), 1)])
}

// grid tries every combination of the axes' values, with the other constants as in
// t. Only a strictly lower cost replaces t.
func (p *problem) grid(t trial, axes []axis) trial {
	total := 1
	for _, a := range axes {
		total *= len(a.values)
	}
	base := t.c
	batch := max(1<<14/len(p.points), 1)
	for from := 0; from < total && p.err == nil; from += batch {
		var sets [][]float64
		for n := from; n < min(from+batch, total); n++ {
			c, rest := slices.Clone(base), n
			for _, a := range slices.Backward(axes) {
				c[a.constant], rest = a.values[rest%len(a.values)], rest/len(a.values)
			}
			sets = append(sets, c)
		}
		if u := best(p.run(sets...)); u.cost < t.cost {
			t = u
		}
	}
	return t
}
