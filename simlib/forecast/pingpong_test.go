package forecast_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/go-gota/gota/dataframe"

	"gpusim/simlib/forecast"
	"gpusim/simlib/frame"
)

// pings makes synthetic timings of an empty message, and of 1 byte to 4 MiB.
func pings(scatter float64, seed uint64, seconds func(bytes float64) float64) dataframe.DataFrame {
	random := rand.New(rand.NewPCG(seed, 1))
	var sizes, times []float64
	for size := 0.0; size <= 1<<22; size = max(2*size, 1) {
		sizes, times = append(sizes, size), append(times, 1e6*seconds(size)*math.Exp(scatter*random.NormFloat64()))
	}
	return must(frame.New(frame.Column("bytes", sizes), frame.Column("time_us", times)))
}

func eagerThenRendezvous(bytes float64) float64 {
	if bytes <= 8192 {
		return 1e-6 + bytes/3e9
	}
	return 8e-6 + bytes/12e9
}

func TestPingPongFindsTheProtocols(t *testing.T) {
	n := must(forecast.PingPong(pings(0, 1, eagerThenRendezvous), "time_us", "bytes", nil))
	if len(n.Protocols) != 2 || n.Protocols[0].To != 8192 || n.Plot().Err() != nil {
		t.Fatal(n, n.Plot().Err())
	}
	for i, want := range [][2]float64{{1e-6, 3e9}, {8e-6, 12e9}} {
		near(t, "start-up", n.Protocols[i].Startup.Value, want[0], 1e-9)
		near(t, "bandwidth", n.Protocols[i].Bandwidth.Value, want[1], 1e-9)
	}
	half := must(forecast.PingPong(pings(0, 1, eagerThenRendezvous), "time_us", "bytes", &forecast.Settings{RoundTrip: true}))
	near(t, "one way", half.Predict(1e6), eagerThenRendezvous(1e6)/2, 1e-9)
	for _, size := range []float64{100, 1e6} {
		m := forecast.Machine{Compute: exactly(1), Levels: []forecast.Level{{Name: "a", FanOut: 2, Network: n, Messages: 1000, Volume: 1000 * size}}}
		near(t, "a run", must(forecast.Hierarchy(m, weak)).Time.Value, 1+1000*eagerThenRendezvous(size), 1e-9)
	}
}

func TestPingPongWithScatter(t *testing.T) {
	const trials = 200
	var right, covered float64
	for seed := range uint64(trials) {
		n := must(forecast.PingPong(pings(0.02, seed, eagerThenRendezvous), "time_us", "bytes", nil))
		if len(n.Protocols) == 2 {
			right++
		}
		if b := n.Protocols[len(n.Protocols)-1].Bandwidth; b.Low <= 12e9 && 12e9 <= b.High {
			covered++
		}
	}
	if right < 0.85*trials || covered < 0.82*trials || covered > 0.96*trials {
		t.Errorf("of %d fits, %v have two protocols and %v cover the bandwidth", trials, right, covered)
	}
}

func TestPingPongRefusesAndWarns(t *testing.T) {
	df := pings(0, 1, eagerThenRendezvous)
	_, err := forecast.PingPong(must(frame.Rename(df, "time_us", "t")), "t", "bytes", nil)
	refused(t, err, "unit")
	_, err = forecast.PingPong(must(frame.Head(df, 2)), "time_us", "bytes", nil)
	refused(t, err, "2 different sizes")
	_, err = forecast.PingPong(pings(0, 1, func(b float64) float64 { return b }), "time_us", "bytes", nil)
	refused(t, err, "row 1 ")
	says(t, must(forecast.PingPong(must(frame.Head(df, 8)), "time_us", "bytes", nil)).Warnings, "poorly known")
}
