package forecast_test

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gpusim/simlib/fit"
	"gpusim/simlib/forecast"
)

var (
	ctx     = context.Background()
	weak    = &forecast.Settings{Weak: true}
	exactly = forecast.Exactly
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= tolerance) {
		t.Errorf("%s is %.8g, want %.8g", what, got, want)
	}
}

func says(t *testing.T, messages []string, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(messages, "\n"), want) {
		t.Errorf("%q is not in %q", want, messages)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

// synthetic makes runs at 1, 2, 4… nodes, with log-normal scatter.
func synthetic(y string, counts, repeats int, scatter float64, seed uint64, f func(p float64) float64) fit.Data {
	random := rand.New(rand.NewPCG(seed, 1))
	d := fit.Data{YName: y, XNames: []string{"nodes"}}
	for i := range counts * repeats {
		p := math.Exp2(float64(i / repeats))
		d.X, d.Y = append(d.X, []float64{p}), append(d.Y, f(p)*math.Exp(scatter*random.NormFloat64()))
	}
	return d
}

func amdahl(p float64) float64 { return 10 + 990/p }
