package fit

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A tie is a set of constants that can change together and leave every value the
// same. Holding some of them still lets the data fix the others.
type tie struct {
	members []int // all of them
	held    []int
	// follow[h][j] is how constant j's coordinate makes up for a unit change in
	// that of held[h].
	follow [][]float64
}

// dependent is the share of a column's length, left after the others have
// explained what they can, below which it is only the error of the slopes.
const dependent = 2e-5

// untie splits the smooth constants into an independent set and ties.
func (a *analysis) untie() {
	l := a.lines
	for k := range l.js {
		a.kept = append(a.kept, k)
	}
	var held []int
	for len(a.kept) > 1 {
		var svd mat.SVD
		if !svd.Factorize(l.matrix(a.kept), mat.SVDThinV) || floats.Min(svd.Values(nil)) > dependent {
			break
		}
		var v mat.Dense
		svd.VTo(&v)
		// The constant that weighs most in the null vector is the one common to
		// the others, such as the rating that divides every cost.
		null, most := mat.Col(nil, len(a.kept)-1, &v), 0
		for n, k := range a.kept {
			null[n] = math.Abs(null[n]) * (1 + 0.01*truth(a.constants[l.js[k]].Integer))
			if null[n] > null[most]-1e-4 {
				most = n
			}
		}
		held, a.kept = append(held, a.kept[most]), slices.Delete(a.kept, most, most+1)
	}
	slices.Sort(held)
	for _, h := range held {
		var mix mat.VecDense
		_ = mix.SolveVec(l.matrix(a.kept), mat.NewVecDense(len(l.residuals), l.columns[h])) // the kept columns are independent
		follow, null := make([]float64, len(a.constants)), make([]float64, len(l.js))
		t := tie{members: []int{l.js[h]}, held: []int{l.js[h]}, follow: [][]float64{follow}}
		null[h] = 1
		for n, k := range a.kept {
			if null[k] = -mix.AtVec(n) * l.norms[h] / l.norms[k]; math.Abs(mix.AtVec(n)) > 50*dependent {
				follow[l.js[k]], t.members = null[k], append(t.members, l.js[k])
			}
		}
		a.doubt.Nulls = append(a.doubt.Nulls, null)
		a.groups = slices.DeleteFunc(a.groups, func(u tie) bool {
			shared := slices.ContainsFunc(u.members, func(j int) bool { return slices.Contains(t.members, j) })
			if shared {
				t = tie{slices.Concat(u.members, t.members), slices.Concat(u.held, t.held), slices.Concat(u.follow, t.follow)}
			}
			return shared
		})
		slices.Sort(t.members)
		t.members = slices.Compact(t.members)
		a.groups = append(a.groups, t)
	}
}

func (l linear) matrix(columns []int) *mat.Dense {
	m := mat.NewDense(len(l.residuals), len(columns), nil)
	for n, k := range columns {
		m.SetCol(n, l.columns[k])
	}
	return m
}

// A Combination is a function of several constants that the data fix, although
// they fix none of those constants alone.
type Combination struct {
	// Formula is a product or a sum, such as "load/rating" or "a + 2*b". If it is
	// neither, it reads "a, given b".
	Formula          string
	Value, Low, High float64
}

// combinations says what the data fix of a tie: one quantity for each member that
// is not held.
func (a *analysis) combinations(t tie) []Combination {
	c := a.best.c
	// rate is the change in constant j's value that makes up for one in held[h]'s.
	rate := func(h, j int) float64 {
		r := t.follow[h][j]
		if a.constants[j].Log {
			r *= c[j]
		}
		if a.constants[t.held[h]].Log {
			r /= c[t.held[h]]
		}
		return r
	}
	power := func(h, j int) float64 { return math.Round(rate(h, j)*c[t.held[h]]/c[j]*6) / 6 }
	product := a.invariant(t, func(h, j int, factor float64) float64 { return c[j] * math.Pow(factor, power(h, j)) })
	sum := !product && a.invariant(t, func(h, j int, factor float64) float64 { return c[j] + rate(h, j)*c[t.held[h]]*(factor-1) })

	var found []Combination
	for _, j := range t.members {
		if slices.Contains(t.held, j) {
			continue
		}
		text, times, plus := a.constants[j].Name, 1.0, 0.0
		for h, k := range t.held {
			switch name := a.constants[k].Name; {
			case t.follow[h][j] == 0:
			case product:
				text, times = text+factorText(name, -power(h, j)), times*math.Pow(c[k], -power(h, j))
			case sum:
				text, plus = text+termText(name, -rate(h, j)), plus-rate(h, j)*c[k]
			default:
				text += ", given " + name
			}
		}
		least, most := a.constants[j].bounds()
		if product && least >= 0 { // the other factors can take it beyond this one's bounds
			least, most = 0, math.Inf(1)
		}
		g := a.interval(j, least, most)
		if k := slices.Index(a.lines.js, j); sum && !a.constants[j].Log || sum && floats.Sum(a.lines.columns[k]) > 0 {
			// A sum can fall further than one of its terms, which stops at its bound.
			half := a.margin(k)
			if a.constants[j].Log {
				half *= c[j]
			}
			if g.low = min(g.low, c[j]-half); a.constants[j].Log {
				g.low = max(g.low, -max(plus, 0))
			}
		}
		low, high := g.low*times+plus, g.high*times+plus
		found = append(found, Combination{text, c[j]*times + plus, min(low, high), max(low, high)})
	}
	return found
}

// invariant reports whether the model's values stay the same when each held
// constant changes by a tenth and the others follow by a rule. Slopes alone cannot
// tell a product from a sum.
func (a *analysis) invariant(t tie, rule func(h, j int, factor float64) float64) bool {
	for h, k := range t.held {
		verified := false
		for _, factor := range []float64{1.1, 1 / 1.1, 1.001, 1 / 1.001} {
			c := with(a.best.c, k, a.best.c[k]*factor)
			if a.constants[k].Integer {
				c[k] = math.Round(c[k])
				factor = c[k] / a.best.c[k]
			}
			for _, j := range t.members {
				if t.follow[h][j] != 0 {
					c[j] = rule(h, j, factor)
				}
			}
			if slices.ContainsFunc(t.members, func(j int) bool {
				low, high := a.constants[j].bounds()
				return !(c[j] >= low && c[j] <= high)
			}) {
				continue
			}
			u := a.run(c)[0]
			verified = u.ok() && a.change(a.best, u) < 0.01*a.sensitivity[k]*(factor-1)*(factor-1)
			break
		}
		if !verified {
			return false
		}
	}
	return true
}

func factorText(name string, power float64) string {
	text := "*" + name
	if power < 0 {
		text = "/" + name
	}
	if math.Abs(power) != 1 {
		text += fmt.Sprintf("^%.3g", math.Abs(power))
	}
	return text
}

func termText(name string, coefficient float64) string {
	text := " + "
	if coefficient < 0 {
		text = " - "
	}
	if size := short(math.Abs(coefficient)); size != "1" {
		text += size + "*"
	}
	return text + name
}
