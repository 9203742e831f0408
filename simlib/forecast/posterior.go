package forecast

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A posterior is every law, with every value of its constants and every departure
// from it, weighted by how well that explains the points. The sums are taken on
// grids, so nothing is random.
type posterior struct {
	points     []point
	scatter    float64 // variance of a run about its count's median
	pilot      []curve // a sample of the curves that fit, which says where the losses lie
	places     []place // of the points
	events     []event
	departures []departure
	accounts   []account
	support    []float64 // the probability of each law
	byLaws     [][]curve // a sample of each law's curves
	wild       []float64 // the probability that each point is wild
}

// An account is one explanation of the points.
type account struct {
	curve
	departure, event int
	pull             []float64 // the precision times the residuals
}

// A cell is a square of quantiles of a law's priors.
type cell struct {
	centre  [2]float64
	side    float64
	curve   curve
	logMass float64
}

const (
	firstCells = 15 // along each constant
	splits     = 60 // for each constant
	pilots     = 200
	drawn      = 1500 // accounts that stand for the whole posterior
)

// infer works in two passes. A quick one, with departures of one size everywhere,
// finds how the loss grows. The second lets the departures grow with it.
func infer(ctx context.Context, laws []law, runs []run) (*posterior, error) {
	points, scatter := summarise(thinned(byCount(runs)))
	first, second := &posterior{points: points, scatter: scatter}, &posterior{points: points, scatter: scatter}
	if err := first.fill(ctx, laws, []rung{{0.1, 0.02, 1}}, pilots); err != nil {
		return nil, err
	}
	second.pilot = each(first.accounts, func(a account) curve { return a.curve })
	return second, second.fill(ctx, laws, ladder(), drawn)
}

// place gives a count a roughness of a floor plus the mean loss there.
func (p *posterior) place(count float64) place {
	at := place{math.Log2(count / p.last().count), 1}
	if p.pilot != nil {
		at.roughness = leastRoughness + stat.Mean(each(p.pilot, func(c curve) float64 { return c.loss(count) }), nil)
	}
	return at
}

func (p *posterior) fill(ctx context.Context, laws []law, rungs []rung, accounts int) error {
	p.places = each(p.points, func(pt point) place { return p.place(pt.count) })
	p.events = eventsOf(p.points, p.places)
	for _, r := range rungs {
		d, err := p.newDeparture(r)
		if err != nil {
			return err
		}
		p.departures = append(p.departures, d)
	}
	var cells []cell
	for i := range laws {
		if err := ctx.Err(); err != nil {
			return err
		}
		own := p.integrate(&laws[i])
		cells = append(cells, own...)
		p.support, p.byLaws = append(p.support, logTotal(own)), append(p.byLaws, sample(own))
	}
	total := floats.LogSumExp(p.support)
	for i, s := range p.support {
		p.support[i] = math.Exp(s - total)
	}
	p.draw(cells, total, float64(accounts))
	return nil
}

func (p *posterior) last() point { return p.points[len(p.points)-1] }

func logTotal(cells []cell) float64 {
	masses := make([]float64, len(cells))
	for i, c := range cells {
		masses[i] = c.logMass
	}
	return floats.LogSumExp(masses)
}

// sample takes curves at equal steps of probability through the cells.
func sample(cells []cell) []curve {
	const size = 51
	var curves []curve
	total, passed := logTotal(cells), 0.0
	for _, c := range cells {
		for passed += size * math.Exp(c.logMass-total); float64(len(curves))+0.5 <= passed; {
			curves = append(curves, c.curve)
		}
	}
	return curves
}

// byLaw returns the median log cost at a count of one law's curves, each laid through
// the middle of the points.
func (p *posterior) byLaw(law int, count float64) float64 {
	return p.last().logCost + median(each(p.byLaws[law], func(c curve) float64 { return c.logCost(count) + median(p.residuals(c)) }))
}

func (p *posterior) residuals(c curve) []float64 {
	residuals := make([]float64, len(p.points))
	for i, pt := range p.points {
		residuals[i] = pt.logCost - p.last().logCost - c.logCost(pt.count)
	}
	return residuals
}

// weigh returns the log weight of a curve with each departure and event.
func (p *posterior) weigh(c curve) []float64 {
	residuals := p.residuals(c)
	logs := make([]float64, 0, len(p.departures)*len(p.events))
	for k := range p.departures {
		logs = p.departures[k].weigh(logs, residuals)
	}
	return logs
}

// integrate covers a law's constants with cells, and keeps splitting the heaviest.
// Large departures make broad slopes that lead to the narrow peak of exact data.
func (p *posterior) integrate(l *law) []cell {
	dimensions := l.dimensions
	var cells []cell
	split := func(parent cell, parts int) {
		side := parent.side / float64(parts)
		for k := range int(math.Pow(float64(parts), float64(dimensions))) {
			c := cell{centre: parent.centre, side: side}
			for j, step := range []int{k % parts, k / parts}[:dimensions] {
				c.centre[j] += side * (float64(step) - float64(parts-1)/2)
			}
			c.curve = l.curve(c.centre, p.last().count)
			c.logMass = floats.LogSumExp(p.weigh(c.curve)) + float64(dimensions)*math.Log(side) + math.Log(l.prior)
			cells = append(cells, c)
		}
	}
	split(cell{centre: [2]float64{0.5, 0.5}, side: 1}, firstCells)
	for range splits * dimensions {
		heaviest := 0
		for i := range cells {
			if cells[i].logMass > cells[heaviest].logMass+1e-6 { // rounding must not break ties
				heaviest = i
			}
		}
		parent := cells[heaviest]
		cells = slices.Delete(cells, heaviest, heaviest+1)
		split(parent, 3)
	}
	return cells
}

// draw takes accounts at equal steps of probability through the cells. Within a
// cell it chooses by the golden-ratio sequence, which spreads evenly.
func (p *posterior) draw(cells []cell, logTotal, drawn float64) {
	choices := len(p.events)
	p.wild = make([]float64, len(p.points))
	passed, k := 0.0, 0
	for _, c := range cells {
		passed += math.Exp(c.logMass-logTotal) * drawn
		if float64(k)+0.5 > passed {
			continue
		}
		weights := p.weigh(c.curve)
		total := floats.LogSumExp(weights)
		for i, w := range weights {
			weights[i] = math.Exp(w - total)
		}
		floats.CumSum(weights, weights)
		for residuals := p.residuals(c.curve); float64(k)+0.5 <= passed; k++ {
			_, u := math.Modf(0.5 + float64(k)*math.Phi)
			i, _ := slices.BinarySearch(weights[:len(weights)-1], u)
			a := account{curve: c.curve, departure: i / choices, event: i % choices}
			a.pull = p.departures[a.departure].solveWith(a.event, residuals)
			if a.event < len(p.points) {
				p.wild[a.event] += 1.0 / drawn
			}
			p.accounts = append(p.accounts, a)
		}
	}
}

// Beyond the points lie causes that no run has met. For each doubling, they add
// this much to the standard deviation of the log cost.
const surprisePerDoubling = 0.04

// at returns the distribution of the log cost of a typical run at a count.
func (p *posterior) at(count float64) mixture {
	here := p.place(count)
	x := here.doublings
	beyond := max(x, p.places[0].doublings-x, 0)
	type view struct {
		covariances []float64 // with each point
		variance    float64   // that the points leave
	}
	views := make([]view, len(p.departures)*len(p.events))
	m := make(mixture, len(p.accounts))
	for i, a := range p.accounts {
		v := &views[a.departure*len(p.events)+a.event]
		if v.covariances == nil {
			d, e := &p.departures[a.departure], &p.events[a.event]
			share := e.share(x)
			v.covariances = each(p.places, func(t place) float64 { return d.covariance(here, t) })
			floats.AddScaled(v.covariances, e.variance*share, e.touches)
			explained := floats.Dot(v.covariances, d.solveWith(a.event, v.covariances))
			v.variance = max(d.covariance(here, here)+e.variance*share*share-explained, 0) + d.jitter*squared(here.roughness)
		}
		growth := a.logCost(count)
		surprise := surprisePerDoubling * beyond
		m[i] = normal{p.last().logCost + growth + floats.Dot(v.covariances, a.pull), math.Sqrt(v.variance + surprise*surprise)}
	}
	return m
}
