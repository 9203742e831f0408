package sched

import "gpusim/simlib/des"

// Feed calls arrive for each of n jobs at its time, which must not fall. A job
// arrives after the other events of its instant, so it finds the cores that they free.
func Feed(sim *des.Sim, n int, time func(k int) float64, arrive func(k int)) {
	var timer *des.Timer
	k := 0
	next := func() {
		arrive(k)
		if k++; k < n {
			timer.Set(time(k))
		}
	}
	timer = sim.NewTimer(func() { sim.Settle(next) })
	timer.Set(time(0))
}
