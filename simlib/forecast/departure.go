package forecast

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// No program follows a law exactly. Its log cost departs from the law's in three ways:
//
//   - drift: the slope wanders, and forgets its past over about one doubling of
//     the count (an integrated Ornstein–Uhlenbeck process);
//   - jitter: each count has an error of its own;
//   - at most one event: a wild count, or a step that lasts, as when a job first
//     spans two sockets or two switches.
//
// The useful work is far more predictable than the overheads, so drift and jitter
// grow with the loss that the laws find at a count: see roughness. Their sizes are
// not known, and are summed over these rungs.
type rung struct{ drift, jitter, prior float64 }

const (
	driftMedian, jitterMedian = 0.2, 0.04
	leastRoughness            = 0.2 // where nothing is lost yet
	memory                    = 1.0 // of the drift, in doublings
	ladderStep                = 2.5 // between sizes of jitter
)

// ladder returns sizes about the usual ones, and one rung for runs that follow a
// law exactly, as a simulator's can.
func ladder() []rung {
	rungs := []rung{{0.002, 0.001, 0.03}}
	odds := []float64{0.07, 0.24, 0.38, 0.24, 0.07}
	for i, a := range odds {
		for j, b := range odds {
			rungs = append(rungs, rung{driftMedian * math.Pow(2, float64(i-2)), jitterMedian * math.Pow(ladderStep, float64(j-2)), 0.97 * a * b})
		}
	}
	return rungs
}

const (
	eventOdds     = 0.02 // of a wild count with one run, and of a step in one doubling
	wildVariance  = 1.0
	stepVariance  = 0.25
	stepOdds      = 0.02
	scaleVariance = 4.0 // of the law's log scale about the last point: in effect, unknown
)

// A place is a count as the departures see it.
type place struct {
	doublings float64 // from the last point
	roughness float64
}

// An event adds a normal amount to the log cost of some points.
type event struct {
	odds, variance float64
	touches        []float64 // 1 for each point that it changes, otherwise 0
	from, to       float64   // the doublings between which a step happens
}

// eventsOf lists a wild count at each point, then a step in each gap, then no event.
func eventsOf(points []point, places []place) []event {
	n := len(points)
	var wild, steps []event
	for i, p := range points {
		wild = append(wild, event{odds: eventOdds / float64(len(p.runs)), variance: wildVariance, touches: make([]float64, n)})
		wild[i].touches[i] = 1
		if i > 0 {
			from, to := places[i-1].doublings, places[i].doublings
			steps = append(steps, event{stepOdds * (to - from), stepVariance, make([]float64, n), from, to})
			floats.AddConst(1, steps[i-1].touches[i:])
		}
	}
	return append(append(wild, steps...), event{odds: 1, touches: make([]float64, n)})
}

// share is how much of the event a new run meets, x doublings from the last point.
func (e *event) share(x float64) float64 {
	if e.from == e.to {
		return 0
	}
	return min(max((x-e.from)/(e.to-e.from), 0), 1)
}

// A departure is one size of drift and of jitter: a Gaussian process for the
// differences between the points and a curve.
type departure struct {
	drift, jitter float64     // variances
	precision     [][]float64 // the inverse of the points' covariance
	updates       []update    // one for each event
}

// An update turns the precision P into P − factor·v·vᵀ, which allows for an event
// by the formula of Sherman and Morrison.
type update struct {
	v         []float64
	factor    float64
	logWeight float64 // of the priors and the normal distribution's constant
}

// wander is the covariance of a unit drift at s and t doublings from the last point.
func wander(s, t float64) float64 {
	half := func(h float64) float64 { return memory*math.Abs(h) + memory*memory*math.Expm1(-math.Abs(h)/memory) }
	return half(s) + half(t) - half(s-t)
}

func (p *posterior) newDeparture(r rung) (departure, error) {
	d := departure{drift: squared(r.drift), jitter: squared(r.jitter)}
	covariance := mat.NewSymDense(len(p.points), nil)
	for i, pt := range p.points {
		for j := range i + 1 {
			covariance.SetSym(i, j, d.covariance(p.places[i], p.places[j]))
		}
		covariance.SetSym(i, i, covariance.At(i, i)+d.jitter*squared(p.places[i].roughness)/pt.weight+pt.doubt())
	}
	var factor mat.Cholesky
	var inverse mat.SymDense
	if !factor.Factorize(covariance) || factor.InverseTo(&inverse) != nil {
		return d, errors.New("forecast: the weights of the rows differ too widely to compute with; filter out the rows that should not count")
	}
	for i := range p.points {
		d.precision = append(d.precision, mat.Row(nil, i, &inverse))
	}
	for _, e := range p.events {
		v := d.solve(e.touches)
		growth := 1 + e.variance*floats.Dot(v, e.touches)
		d.updates = append(d.updates, update{v, e.variance / growth, math.Log(r.prior*e.odds) - (factor.LogDet()+math.Log(growth))/2})
	}
	return d, nil
}

func (d *departure) covariance(s, t place) float64 {
	return scaleVariance + d.drift*s.roughness*t.roughness*wander(s.doublings, t.doublings)
}

// weigh appends the log of prior × likelihood of the residuals, for each event.
func (d *departure) weigh(logs, residuals []float64) []float64 {
	misfit := 0.0
	for i, row := range d.precision {
		misfit += residuals[i] * floats.Dot(row, residuals)
	}
	for _, u := range d.updates {
		z := floats.Dot(u.v, residuals)
		logs = append(logs, u.logWeight+(u.factor*z*z-misfit)/2)
	}
	return logs
}

// solve returns the precision times v.
func (d *departure) solve(v []float64) []float64 {
	return each(d.precision, func(row []float64) float64 { return floats.Dot(row, v) })
}

// solveWith is solve, allowing for an event.
func (d *departure) solveWith(event int, v []float64) []float64 {
	z, u := d.solve(v), d.updates[event]
	floats.AddScaled(z, -u.factor*floats.Dot(u.v, v), u.v)
	return z
}
