package fit

import (
	"fmt"
	"math"
)

// A Loss says what a fit minimises. Below, f is the model's value and y the
// measurement.
type Loss int

const (
	// Relative sums (f/y − 1)², so that short and long runs count alike.
	Relative Loss = iota
	// Absolute sums (f − y)², so that the longest runs decide the fit.
	Absolute
	// Logarithmic sums ln²(f/y), so that twice and half are equally wrong. It
	// suits scatter of more than about 10%.
	Logarithmic
	// Robust is Logarithmic with outliers weighted down: Cauchy's loss, on a
	// scale taken from the median residual.
	Robust
	// MeanRelative sums |f/y − 1|. It is the score of the original gpusim, and
	// gives the lowest mean error.
	MeanRelative

	// meanLog sums |ln(f/y)|. It gives Robust a start that outliers cannot move.
	meanLog
)

var lossNames = []string{"relative", "absolute", "logarithmic", "robust", "mean relative"}

// String names the loss.
func (l Loss) String() string {
	if l < 0 || int(l) >= len(lossNames) {
		return fmt.Sprintf("Loss(%d)", int(l))
	}
	return lossNames[l]
}

// An objective is a loss with the scale that it needs: the typical measurement
// for Absolute, and the typical residual for Robust.
type objective struct {
	loss  Loss
	scale float64
}

// residual returns the misfit of f to y, and its derivative in f.
func (o objective) residual(f, y float64) (r, slope float64) {
	switch o.loss {
	case Absolute:
		return (f - y) / o.scale, 1 / o.scale
	case Relative, MeanRelative:
		return f/y - 1, 1 / y
	}
	// The logarithm goes on as a line near zero, so that a model that predicts
	// a negative time is steered back.
	const floor = 1e-9
	if f < floor*y {
		return math.Log(floor) + (f/y-floor)/floor, 1 / (floor * y)
	}
	return math.Log(f / y), 1 / f
}

// cauchyWidth, in standard deviations, gives 95% efficiency on normal scatter.
const cauchyWidth = 2.385

// penalty returns what a residual costs, and its weight in the least-squares
// problem that has the same gradient.
func (o objective) penalty(r float64) (cost, weight float64) {
	switch o.loss {
	case MeanRelative, meanLog:
		size := math.Sqrt(r*r + 1e-14)
		return size, 0.5 / size
	case Robust:
		width := cauchyWidth * o.scale
		z := r / width
		return width * width * math.Log1p(z*z), 1 / (1 + z*z)
	}
	return r * r, 1
}

func (o objective) quadratic() bool { return o.loss <= Logarithmic }
