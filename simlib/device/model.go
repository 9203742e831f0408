package device

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gpusim/simlib/display"
	"gpusim/simlib/fit"
	"gpusim/simlib/grid"
)

// Settings adjust this package's calls. Nil means the defaults.
type Settings struct {
	// Level is the share of cases that intervals should cover. The default is 0.9.
	Level float64
}

func (s *Settings) level() (float64, error) {
	switch {
	case s == nil || s.Level == 0:
		return 0.9, nil
	case !(s.Level > 0 && s.Level < 1):
		return 0, fmt.Errorf("device: Level is %v; give a fraction between 0 and 1, such as 0.9", s.Level)
	}
	return s.Level, nil
}

// A Model predicts the time of any work on any GPU, as
//
//	launch + compute·Flop′/Speed + block_cost·Blocks′/Speed + memory·Bytes/Bandwidth + miss·Loads′/Bandwidth
//
// where ′ rounds the work up to whole waves of one block for each SM. The five
// constants are a device's own if it was measured, and otherwise those that suit
// all the measured devices together.
type Model struct {
	Devices []Device // those that were measured
	// Shared holds the constants for a GPU known only by its vendor figures.
	Shared *fit.Result
	// VendorError is the mean of the devices' VendorError, which is the error to
	// expect of such a GPU. It is +Inf if only one device was measured.
	VendorError float64
	Level       float64
	Warnings    []string

	low, high float64 // the interval of measured/predicted for such a GPU
}

// A Device is a GPU that was measured. Errors are the mean of
// |predicted/measured − 1| over its timings.
type Device struct {
	GPU     grid.GPU
	Timings int
	// Own holds the device's own constants, and OwnError is their error. With
	// fewer than 10 different timings Own is nil, and OwnError is +Inf.
	Own      *fit.Result
	OwnError float64
	// VendorError is the error when the other devices alone fix the constants.
	VendorError float64

	data fit.Data
}

// demands returns the time that each resource of g would take at its peak.
func demands(g grid.GPU, w Work) []float64 {
	sms := float64(g.SMs)
	slots := math.Ceil(w.Blocks/sms) * sms
	return []float64{slots / w.Blocks * w.Flop / g.Speed, slots / g.Speed, w.Bytes / g.Bandwidth, slots / w.Blocks * w.Loads / g.Bandwidth}
}

var demandNames = []string{"arithmetic_s", "blocks_over_speed", "traffic_s", "loads_s"}

var waves = fit.Simulation(fit.Spec{Name: "tile waves", Constants: []fit.Constant{
	{Name: "launch", Value: 1e-5, Max: math.Inf(1), Unit: "s"},
	{Name: "compute", Value: 1, Max: math.Inf(1)},
	{Name: "block_cost", Value: 1e4, Max: math.Inf(1), Unit: "flop"},
	{Name: "memory", Value: 1, Max: math.Inf(1)},
	{Name: "miss", Value: 0.1, Max: math.Inf(1)},
}}, func(_ context.Context, c, x []float64) (float64, error) {
	return c[0] + c[1]*x[0] + c[2]*x[1] + c[3]*x[2] + c[4]*x[3], nil
})

const (
	leastTimings = 10
	// A fit takes at most this many timings of one device, so that a device with
	// many does not outvote the others.
	sharedSample, ownSample = 500, 1000
)

// Calibrate fits a [Model] to timings. gpus gives the vendor figures of the
// devices that the timings name; grid.GPUs lists the usual ones. To learn how far
// vendor figures can be trusted, it predicts each device from the others.
func Calibrate(ctx context.Context, gpus []grid.GPU, timings []Timing, s *Settings) (*Model, error) {
	level, err := s.level()
	if err != nil {
		return nil, err
	}
	m := &Model{Level: level, VendorError: math.Inf(1), high: math.Inf(1)}
	if m.Devices, err = gather(gpus, timings); err != nil {
		return nil, err
	}
	ctx, bar := display.Progress(ctx, "Calibrating devices", len(m.Devices))
	defer bar.Done()
	calibrate := func(devices []Device, most int) (*fit.Result, error) {
		return fit.Calibrate(ctx, sample(devices, most), waves, &fit.Settings{Loss: fit.MeanRelative, Level: level})
	}
	if m.Shared, err = calibrate(m.Devices, sharedSample); err != nil {
		return nil, err
	}
	var ratios, weights, vendorErrors []float64
	for i := range m.Devices {
		d := &m.Devices[i]
		if len(d.data.Medians().Y) >= leastTimings {
			if d.Own, err = calibrate(m.Devices[i:i+1], ownSample); err != nil {
				return nil, err
			}
			d.Own.Name = d.GPU.Name
			d.OwnError, _ = score(d.Own, d.data)
		} else {
			m.Warnings = append(m.Warnings, fmt.Sprintf("%s has fewer than %d different timings, so it is predicted from its vendor figures.", d.GPU.Name, leastTimings))
		}
		others := slices.Delete(slices.Clone(m.Devices), i, i+1)
		if len(sample(others, sharedSample).Medians().Y) >= leastTimings {
			without, err := calibrate(others, sharedSample)
			if err != nil {
				return nil, err
			}
			var own []float64
			d.VendorError, own = score(without, d.data)
			ratios, weights = append(ratios, own...), append(weights, slices.Repeat([]float64{1 / float64(len(own))}, len(own))...)
			vendorErrors = append(vendorErrors, d.VendorError)
		}
		bar.Add(1)
	}
	if len(ratios) > 0 {
		stat.SortWeighted(ratios, weights)
		m.VendorError = stat.Mean(vendorErrors, nil)
		m.low = min(stat.Quantile((1-level)/2, stat.Empirical, ratios, weights), 1)
		m.high = max(stat.Quantile((1+level)/2, stat.Empirical, ratios, weights), 1)
	}
	if len(vendorErrors) < 4 {
		m.Warnings = append(m.Warnings, "Fewer than four devices could be predicted from the others, too few to say how far vendor figures can be trusted. Add timings of other devices.")
	}
	return m, nil
}

// gather checks the timings and sorts them by device.
func gather(gpus []grid.GPU, timings []Timing) ([]Device, error) {
	if len(timings) == 0 {
		return nil, errors.New("device: there are no timings; take them from a dataframe with device.Products")
	}
	if err := checkGPUs(gpus); err != nil {
		return nil, err
	}
	var devices []Device
	for i, t := range timings {
		if err := t.Work.check(); err != nil {
			return nil, fmt.Errorf("device: in timing %d, %w", i+1, err)
		}
		if !(t.Seconds > 0) || math.IsInf(t.Seconds, 0) {
			return nil, fmt.Errorf("device: timing %d, of %s, is %v s; leave out times that are missing, zero or negative", i+1, t.Device, t.Seconds)
		}
		k := slices.IndexFunc(devices, func(d Device) bool { return d.GPU.Name == t.Device })
		if k < 0 {
			g := slices.IndexFunc(gpus, func(g grid.GPU) bool { return g.Name == t.Device })
			if g < 0 {
				return nil, fmt.Errorf("device: timing %d is of %q, which is not among the GPUs %q; add a grid.GPU with that Name", i+1, t.Device, names(gpus))
			}
			k, devices = len(devices), append(devices, Device{GPU: gpus[g], OwnError: math.Inf(1), VendorError: math.Inf(1),
				data: fit.Data{YName: "time_s", XNames: demandNames}})
		}
		d := &devices[k]
		d.data.X, d.data.Y, d.Timings = append(d.data.X, demands(d.GPU, t.Work)), append(d.data.Y, t.Seconds), d.Timings+1
	}
	return devices, nil
}

func names(gpus []grid.GPU) []string {
	var all []string
	for _, g := range gpus {
		all = append(all, g.Name)
	}
	return all
}

// sample returns at most some timings of each device, always the same ones.
func sample(devices []Device, most int) fit.Data {
	all := fit.Data{YName: "time_s", XNames: demandNames}
	for _, d := range devices {
		for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(d.Timings)[:min(most, d.Timings)] {
			all.X, all.Y = append(all.X, d.data.X[i]), append(all.Y, d.data.Y[i])
		}
	}
	return all
}

// score returns a fit's mean error on d, and measured/predicted for each row.
func score(r *fit.Result, d fit.Data) (mean float64, ratios []float64) {
	for i, x := range d.X {
		predicted := r.Predict(x...)
		mean, ratios = mean+math.Abs(predicted/d.Y[i]-1)/float64(len(d.Y)), append(ratios, d.Y[i]/predicted)
	}
	return mean, ratios
}

// A Prediction is the time of some work on a device, in seconds.
type Prediction struct {
	Seconds, Low, High float64
	// Measured says whether it rests on the device's own timings, and not on its
	// vendor figures.
	Measured bool
	Warnings []string
}

// Predict returns the time of some work on a GPU. A GPU with the name and the
// figures of a measured one gets its own constants. Work that exceeds the GPU's
// memory gives an error that wraps grid.ErrNoFit.
func (m *Model) Predict(g grid.GPU, w Work) (Prediction, error) {
	if err := checkGPU(g); err != nil {
		return Prediction{}, err
	}
	if err := w.check(); err != nil {
		return Prediction{}, fmt.Errorf("device: %w", err)
	}
	if g.Memory > 0 && w.Bytes > g.Memory {
		return Prediction{}, fmt.Errorf("device: %.3g GB of data on %s, which has %.3g GB: %w", w.Bytes/1e9, g.Name, g.Memory/1e9, grid.ErrNoFit)
	}
	r := m.Shared
	for _, d := range m.Devices {
		if h := d.GPU; d.Own != nil && h.Name == g.Name && h.SMs == g.SMs && h.Speed == g.Speed && h.Bandwidth == g.Bandwidth {
			r = d.Own
		}
	}
	at, err := r.At(demands(g, w)...)
	if err != nil {
		return Prediction{}, err
	}
	p := Prediction{Seconds: at.Value, Low: at.Low, High: at.High, Measured: r != m.Shared}
	if !p.Measured {
		p.Low, p.High = min(at.Low, at.Value*m.low), max(at.High, at.Value*m.high)
		if unlike := m.unlike(g); unlike != "" {
			p.Warnings = append(p.Warnings, fmt.Sprintf("%s is outside the measured devices in %s, so its error may be larger than theirs.", g.Name, unlike))
		}
	}
	if len(at.Warnings) > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("Some work on %s is outside the range of the timings, so its time is an extrapolation.", g.Name))
	}
	return p, nil
}

// unlike names a figure in which g is beyond all the measured devices, if any.
func (m *Model) unlike(g grid.GPU) string {
	for k, figure := range []func(grid.GPU) float64{
		func(g grid.GPU) float64 { return g.Speed },
		func(g grid.GPU) float64 { return g.Bandwidth },
		func(g grid.GPU) float64 { return g.Speed / g.Bandwidth },
	} {
		low, high := math.Inf(1), 0.0
		for _, d := range m.Devices {
			low, high = min(low, figure(d.GPU)), max(high, figure(d.GPU))
		}
		if v := figure(g); v < low || v > high {
			return []string{"speed", "bandwidth", "flop for each byte of bandwidth"}[k]
		}
	}
	return ""
}
