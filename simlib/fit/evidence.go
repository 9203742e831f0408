package fit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A sample is the points from which Search chooses, in rising order, with each
// term's values at them.
type sample struct {
	Data
	levels    [][]float64 // of each input
	rising    []bool      // whether the measurements grow with each input
	ids       map[term]int
	terms     []term
	prices    []float64   // of each term, in nats
	columns   [][]float64 // each term's value over the measurement; nil if it has none
	tolerance float64     // the largest |ln(f/y)| that scatter explains
	powers    [maxInputs]map[factor][]float64
}

func newSample(d Data) *sample {
	rows := make([]int, len(d.Y))
	for i := range rows {
		rows[i] = i
	}
	slices.SortFunc(rows, func(a, b int) int { return slices.Compare(d.X[a], d.X[b]) })
	s := &sample{Data: d.subset(rows), ids: map[term]int{}}
	s.tolerance = tolerance(s.Data)
	for j := range d.XNames {
		s.levels, s.powers[j] = append(s.levels, d.levels(j)), map[factor][]float64{}
		s.rising = append(s.rising, rises(d, j, s.levels[j]))
	}
	return s
}

// rises reports whether the typical measurement doubles from the smallest value of
// input j to the largest.
func rises(d Data, j int, levels []float64) bool {
	typical := func(level float64) float64 {
		return median(d.Where(func(x []float64) bool { return x[j] == level }).Y)
	}
	return typical(levels[len(levels)-1]) > 2*typical(levels[0])
}

// id returns the index of a term, and computes its column on first use.
func (s *sample) id(t term) int {
	id, ok := s.ids[t]
	if ok {
		return id
	}
	column, price := make([]float64, len(s.Y)), termPrice
	if t.kind == stray {
		column[int(t.at)], price = 1, strayPrice+math.Log(float64(len(s.Y)))
	} else {
		for i, x := range s.X {
			column[i] = t.gate(x) / s.Y[i]
		}
		price -= inputPrice
		for j := range s.XNames {
			f := t.factors[j]
			price += inputPrice * truth(f != factor{})
			if s.powers[j][f] == nil {
				for _, x := range s.X {
					s.powers[j][f] = append(s.powers[j][f], f.value(x[j]))
				}
			}
			floats.Mul(column, s.powers[j][f])
			price += f.rarity()
			if f.power < 0 && s.rising[j] {
				price += contraryPrice
			}
		}
	}
	if t == (term{}) {
		price = constantPrice
	} else if t.kind == jump || t.kind == bend {
		price = max(price, termPrice) + math.Log(float64(len(s.XNames))) + math.Log(float64(min(len(s.levels[t.input]), maxThresholds)))
	}
	price += crowdPrice * math.Log(float64(len(s.XNames)))
	if squares := floats.Dot(column, column); !finite(squares) || squares < 1e-290 {
		column = nil
	}
	id = len(s.terms)
	s.ids[t], s.terms, s.prices, s.columns = id, append(s.terms, t), append(s.prices, price), append(s.columns, column)
	return id
}

// maxParts limits a candidate's terms and stray points together.
const maxParts = 8

// A basis is the QR factorisation of some terms, to which another can be added at
// little cost.
type basis struct {
	ids      []int
	q        [][]float64
	r        [maxParts][maxParts]float64
	along    [maxParts]float64 // the target's component along each of q
	residual []float64
	squares  float64
	price    float64
}

func (j *judge) factorise(ids []int, column func(id int) []float64, target []float64) (*basis, bool) {
	b := &basis{ids: ids, residual: slices.Clone(target), price: j.price + j.logDet}
	for k, id := range ids {
		v := slices.Clone(column(id))
		if v == nil {
			return nil, false
		}
		length := floats.Norm(v, 2)
		for i, q := range b.q {
			b.r[i][k] = floats.Dot(q, v)
			floats.AddScaled(v, -b.r[i][k], q)
		}
		if b.r[k][k] = floats.Norm(v, 2); b.r[k][k] < 1e-7*length {
			return nil, false
		}
		floats.Scale(1/b.r[k][k], v)
		b.along[k] = floats.Dot(v, b.residual)
		floats.AddScaled(b.residual, -b.along[k], v)
		b.q, b.price = append(b.q, v), b.price+j.prices[id]
	}
	b.squares = floats.Dot(b.residual, b.residual)
	return b, true
}

// variance returns that of coefficient i among those up to last, for unit scatter:
// the squared length of a row of R⁻¹.
func (b *basis) variance(i, last int) (sum float64) {
	var row [maxParts]float64
	for n := i; n <= last; n++ {
		v := truth(n == i)
		for m := i; m < n; m++ {
			v -= row[m] * b.r[m][n]
		}
		row[n] = v / b.r[n][n]
		sum += row[n] * row[n]
	}
	return sum
}

// A guess is a sum of terms with its coefficients and its score, which is minus
// the logarithm of its posterior probability, up to a constant.
type guess struct {
	ids          []int
	coefficients []float64
	score        float64
	surcharge    float64 // the part of the score that is due to the formula as a whole
	variance     float64 // of the whitened residuals
	judge        *judge
}

// extend scores the basis with one more term, unless the score is sure to pass limit.
//
// The score is the price of the terms, plus minus the log marginal likelihood under
// priors that are flat in the logarithms of the coefficients and of the scatter.
// That likelihood is the product of the probabilities that the formula gives to
// each point when fitted to the smaller ones alone (Dawid's prequential
// principle), so it measures extrapolation and not closeness of fit.
func (j *judge) extend(b *basis, id int, v []float64, limit float64) (guess, bool) {
	k := len(b.ids)
	if v == nil || slices.Contains(b.ids, id) {
		return guess{}, false
	}
	length := floats.Dot(v, v)
	rest := length
	for i, q := range b.q {
		b.r[i][k] = floats.Dot(q, v)
		rest -= b.r[i][k] * b.r[i][k]
	}
	if rest < 1e-10*length {
		return guess{}, false
	}
	b.r[k][k] = math.Sqrt(rest)
	b.along[k] = floats.Dot(v, b.residual) / b.r[k][k]
	m := float64(len(j.Y))
	freedom := m - float64(k+1)
	variance := (max(b.squares-b.along[k]*b.along[k], 0) + j.floor*j.floor) / freedom
	score := b.price + j.prices[id] + m/2*math.Log(variance) + freedom/2 - math.Log(m/freedom)/2
	if score > limit {
		return guess{}, false
	}
	var c [maxParts]float64
	occam := 1.0
	for i := k; i >= 0; i-- {
		c[i] = b.along[i]
		for n := i + 1; n <= k; n++ {
			c[i] -= b.r[i][n] * c[n]
		}
		c[i] /= b.r[i][i]
		part := id
		if i < k {
			part = b.ids[i]
		}
		// A coefficient within its own error of zero is charged as if it were that large.
		occam *= (c[i]*c[i]/variance + b.variance(i, k)) * b.r[i][i] * b.r[i][i]
		kind := j.terms[part].kind
		if c[i] < 0 && kind == plain {
			score += negativePrice
		} else if c[i] < 0 && kind != stray {
			score += reliefPrice
		}
	}
	if score += math.Log(occam) / 2; !(score <= limit) {
		return guess{}, false
	}
	return guess{ids: append(slices.Clip(b.ids), id), coefficients: slices.Clone(c[:k+1]), score: score, variance: variance, judge: j}, true
}

// formula returns the guess's terms, slowest-growing first, with their
// coefficients, and the points that it sets aside.
func (g guess) formula() (terms []term, coefficients []float64, strays []int) {
	var order []int
	for k, id := range g.ids {
		if t := g.judge.terms[id]; t.kind == stray {
			strays = append(strays, int(t.at))
		} else {
			order = append(order, k)
		}
	}
	rank := func(k int) []float64 {
		t := g.judge.terms[g.ids[k]]
		key := []float64{truth(t.kind != plain), t.at, truth(t != term{}), 0}
		for _, f := range t.factors {
			key[3] += float64(f.power) + float64(f.logs)/10
			key = append(key, -float64(f.power), float64(f.logs))
		}
		return append(key, float64(t.kind), float64(t.input))
	}
	slices.SortFunc(order, func(a, b int) int { return slices.Compare(rank(a), rank(b)) })
	for _, k := range order {
		terms, coefficients = append(terms, g.judge.terms[g.ids[k]]), append(coefficients, g.coefficients[k])
	}
	return terms, coefficients, strays
}

// value returns the formula's value at x.
func (g guess) value(x []float64) float64 {
	var sum float64
	for k, id := range g.ids {
		if t := g.judge.terms[id]; t.kind != stray {
			v := g.coefficients[k] * t.gate(x)
			for j := range x {
				v *= t.factors[j].value(x[j])
			}
			sum += v
		}
	}
	return sum
}

func byScore(a, b guess) int { return cmp.Compare(a.score, b.score) }
