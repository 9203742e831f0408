package fit

import (
	"math"
	"slices"
)

// A noise is a theory of how measurements depart from the true formula.
type noise struct {
	// timer is the part of the scatter that is constant in absolute terms, as a
	// multiple of the relative part at the shortest run.
	timer float64
	// settle makes every variance fall as this power of the input. Start-up,
	// caches and half-empty hardware disturb small runs most.
	settle float64
	// wander is the variance of a random walk along the logarithm of the input,
	// as a multiple of that of the scatter. Clocks and memory layout move whole
	// stretches of a series, and without this such a shift would pass for a
	// higher power. The walk starts from the largest input, so the formula holds
	// best there, where extrapolation starts.
	wander float64
	// fade pulls the walk back to the formula, at this rate.
	fade float64
	// floor is added to the length of the residuals, so that terms which explain
	// less than that gain nothing.
	floor float64
	price float64 // in nats
}

// Timings are rarely steadier than 1% over a whole series, unless computed.
const (
	measuredFloor = 0.01
	computedFloor = 1e-5
)

// noises returns the theories to try for some number of inputs, likeliest first.
func noises(inputs int) []noise {
	if inputs > 1 {
		return []noise{{floor: measuredFloor}, {timer: 10, floor: measuredFloor, price: 2}, {floor: computedFloor, price: 6}}
	}
	return []noise{
		{settle: 2, wander: 30, floor: measuredFloor},
		{settle: 3, floor: measuredFloor, price: 1},
		{wander: 20, fade: 0.3, floor: measuredFloor, price: 4},
		{floor: measuredFloor, price: 5},
		{floor: computedFloor, price: 11},
	}
}

// A judge scores formulas under one theory of the noise.
type judge struct {
	*sample
	noise
	fades, gains, scales []float64   // of the Kalman filter at each point
	logDet               float64     // half the log-determinant of the covariance
	white                [][]float64 // the columns, whitened
	target               []float64
}

func newJudge(s *sample, n noise) *judge {
	m := len(s.Y)
	j := &judge{sample: s, noise: n, fades: make([]float64, m), gains: make([]float64, m), scales: make([]float64, m)}
	shortest := slices.Min(s.Y)
	level := 0.0 // variance of the walk, given the larger points
	beyond := func(i, k int) float64 { return distanceBeyond(s.X[i][0], s.X[0][0], s.X[k][0]) }
	for i := m - 1; i >= 0; i-- {
		growth := math.Exp(min(n.settle*beyond(m-1, i), 180))
		if i < m-1 {
			step := beyond(i+1, i)
			j.fades[i] = math.Exp(-n.fade * step)
			if n.fade > 0 {
				step = (1 - j.fades[i]*j.fades[i]) / (2 * n.fade)
			}
			level = level*j.fades[i]*j.fades[i] + growth*n.wander*step
		}
		timer := n.timer * shortest / s.Y[i]
		scatter := growth * (1 + timer*timer) / s.weight(i)
		j.gains[i], j.scales[i] = level/(level+scatter), 1/math.Sqrt(level+scatter)
		j.logDet -= math.Log(j.scales[i])
		level *= 1 - j.gains[i]
	}
	j.target = j.whiten(slices.Repeat([]float64{1}, m))
	return j
}

// whiten returns the surprises in a column, which are independent and of one size.
func (j *judge) whiten(column []float64) []float64 {
	white := make([]float64, len(column))
	level := 0.0
	for i := len(column) - 1; i >= 0; i-- {
		level *= j.fades[i]
		surprise := column[i] - level
		white[i], level = surprise*j.scales[i], level+j.gains[i]*surprise
	}
	return white
}

func (j *judge) column(id int) []float64 {
	for len(j.white) <= id {
		j.white = append(j.white, nil)
	}
	if j.white[id] == nil && j.columns[id] != nil {
		j.white[id] = j.whiten(j.columns[id])
	}
	return j.white[id]
}
