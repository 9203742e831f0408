package grid

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gpusim/simlib/des"
	"gpusim/simlib/display"
	"gpusim/simlib/internal/queue"
)

// Settings adjust [Run]. Nil means placement by earliest finish.
type Settings struct {
	Placement Placement
	// Choose, if set, places the jobs instead. It is called as each job becomes
	// ready, with the job's index and an offer from every device that can run it,
	// and returns the index of an offer. It must not keep the slice.
	Choose func(job int, offers []Offer) int
}

// Run simulates the jobs on the platform, from time 0 until the last has
// finished. Every job runs, or the error names the one that cannot; if that is
// because it fits on no device, the error wraps [ErrNoFit].
func Run(ctx context.Context, p Platform, jobs []Job, s *Settings) (*Result, error) {
	e := &engine{sim: des.New(), jobs: jobs}
	if s != nil {
		e.settings = *s
	}
	if e.settings.Placement < EarliestFinish || e.settings.Placement > Static {
		return nil, fmt.Errorf("grid: Placement is %d: use EarliestFinish, Ready or Static", int(e.settings.Placement))
	}
	var err error
	if e.network, err = NewNetwork(e.sim, p); err != nil {
		return nil, err
	}
	e.nodes = len(p.Nodes)
	e.addDevices(p)
	e.sortKinds()
	if err := e.prepare(ctx); err != nil {
		return nil, err
	}
	ctx, e.bar = display.Progress(ctx, "Simulating jobs", len(jobs))
	defer e.bar.Done()
	e.ctx = ctx
	e.sim.StallLimit = math.MaxInt // each job has a bounded number of events
	if err := e.sim.Run(ctx); err != nil {
		return nil, err
	}
	if e.finished != len(jobs) {
		return nil, fmt.Errorf("grid: only %d of %d jobs finished; this is a bug in gpusim", e.finished, len(jobs))
	}
	return e.result(p), nil
}

// An engine is the state of one run.
type engine struct {
	ctx      context.Context
	sim      *des.Sim
	network  *Network
	settings Settings
	bar      *display.Bar
	nodes    int
	devices  []*device
	jobs     []Job
	workflow workflow
	placer

	arrivals []int32 // the jobs yet to arrive, in order
	arrival  *des.Timer
	results  []JobResult
	placed   []int32 // each job's device, or -1
	finished int

	spareTasks     []*task
	spareTransfers []*Transfer
}

// A task is a job from its placement to its finish. It fills one cache line with
// all that the job's end needs, as by then the Job itself has left the cache.
type task struct {
	item    queue.Item[*task]
	engine  *engine
	device  *device
	width   int     // slots that it holds
	memory  float64 // bytes that it holds
	job     int32
	pending int32 // parts of the stage that are under way
	stage   stage
	sends   bool // it has data to send
}

type stage uint8

const (
	fetching stage = iota
	copyingIn
	computing
	copyingOut
	returning
)

// prepare checks the jobs and schedules their arrivals.
func (e *engine) prepare(ctx context.Context) (err error) {
	needs := 0
	for i := range e.jobs {
		j := &e.jobs[i]
		if err := j.check(len(e.jobs)); err != nil {
			return fmt.Errorf("grid: %s: %w", label(e.jobs, i), err)
		}
		if e.home(j) < 0 {
			return fmt.Errorf("grid: %s: its Home %q is no node; the first node is %q", label(e.jobs, i), j.Home, e.network.topology.names[0])
		}
		needs += len(j.Needs)
	}
	if e.workflow, err = newWorkflow(e.jobs, needs); err != nil {
		return err
	}
	e.results = make([]JobResult, len(e.jobs))
	e.placed, e.arrivals = make([]int32, len(e.jobs)), make([]int32, len(e.jobs))
	for i := range int32(len(e.jobs)) {
		if i%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if len(e.candidates(i).devices) == 0 {
			return e.fitsNowhere(i)
		}
		e.placed[i], e.arrivals[i] = -1, i
	}
	earlier := func(a, b int32) int { return cmp.Or(cmp.Compare(e.jobs[a].Arrival, e.jobs[b].Arrival), int(a-b)) }
	if !slices.IsSortedFunc(e.arrivals, earlier) {
		slices.SortFunc(e.arrivals, earlier)
	}
	if len(e.jobs) > 0 {
		e.arrival = e.sim.At(e.jobs[e.arrivals[0]].Arrival, e.arrive)
	}
	return nil
}

// home returns the index of a job's home node, or -1.
func (e *engine) home(j *Job) int32 {
	if j.Home == "" {
		return 0
	}
	if v, ok := e.network.topology.vertices[j.Home]; ok && int(v) < e.nodes {
		return v
	}
	return -1
}

// sent returns the bytes that leave a job's device.
func (e *engine) sent(job int32) float64 {
	if e.workflow.passed == nil {
		return e.jobs[job].Output
	}
	return e.jobs[job].Output + e.workflow.passed[job]
}

func (e *engine) memory(job int32) float64 {
	j := &e.jobs[job]
	if j.Memory > 0 {
		return j.Memory
	}
	return j.received() + e.sent(job)
}

func (e *engine) fail(job int32, err error) {
	e.sim.Fail(fmt.Errorf("grid: %s: %w", label(e.jobs, int(job)), err))
}

// arrive takes in all the jobs of this instant before any of them can finish.
func (e *engine) arrive() {
	for len(e.arrivals) > 0 {
		job := e.arrivals[0]
		if at := e.jobs[job].Arrival; at > e.sim.Now() {
			e.arrival.Set(at)
			return
		}
		e.arrivals = e.arrivals[1:]
		if len(e.jobs[job].Needs) == 0 {
			e.place(job)
		} else if e.workflow.unfinished[job]--; e.workflow.unfinished[job] < 0 {
			e.place(job)
		}
	}
}

func (e *engine) newTask(job int32, d *device) *task {
	t := reuse(&e.spareTasks)
	*t = task{engine: e, device: d, job: job, width: d.width(&e.jobs[job]), memory: e.memory(job), sends: e.sent(job) > 0}
	t.item.Value = t
	e.placed[job] = d.index
	return t
}

func reuse[T any](spare *[]*T) *T {
	n := len(*spare) - 1
	if n < 0 {
		return new(T)
	}
	v := (*spare)[n]
	*spare = (*spare)[:n]
	return v
}

// recycle keeps a few values for reuse, and leaves a glut to the collector.
func recycle[T any](spare *[]*T, v *T) {
	if len(*spare) < 4096 {
		*spare = append(*spare, v)
	}
}

// admit gives a task its room on d and fetches its data.
func (e *engine) admit(t *task, d *device) {
	d.held += t.width
	d.stored += t.memory
	e.results[t.job].Start = e.sim.Now()
	e.inputs(t.job, d, func(r *route, bytes float64) { e.move(t, r, bytes) })
	if t.pending == 0 {
		e.advance(t)
	}
}

// inputs calls f for each transfer that brings a job's data to d's node.
func (e *engine) inputs(job int32, d *device, f func(r *route, bytes float64)) {
	j := &e.jobs[job]
	if j.Input > 0 {
		if home := e.home(j); home != d.homeNode {
			d.home, d.homeNode = e.route(job, home, d.node), home
		}
		if d.home != nil {
			f(d.home, j.Input)
		}
	}
	for _, n := range j.Needs {
		if n.Bytes == 0 {
			continue
		}
		if r := e.route(job, e.devices[e.placed[n.Job]].node, d.node); r != nil {
			f(r, n.Bytes)
		}
	}
}

// output returns the route of a job's output from d's node, or nil if it has no way to go.
func (e *engine) output(job int32, d *device) *route {
	if j := &e.jobs[job]; j.Output > 0 {
		return e.route(job, d.node, e.home(j))
	}
	return nil
}

// route returns nil within a node, and when it fails the run.
func (e *engine) route(job, from, to int32) *route {
	if from == to {
		return nil
	}
	r, err := e.network.route(from, to)
	if err != nil {
		e.fail(job, err)
	}
	return r
}

// move adds a transfer to the task's present stage.
func (e *engine) move(t *task, r *route, bytes float64) {
	if r == nil || bytes == 0 {
		return
	}
	if !e.checkTime(t.job, r.time(bytes)) {
		return
	}
	t.pending++
	if r.costPerByte > 0 {
		e.results[t.job].Cost += r.costPerByte * bytes
	}
	transfer := reuse(&e.spareTransfers)
	*transfer = Transfer{bytes: bytes, owner: t}
	e.network.send(transfer, r)
}

func (e *engine) checkTime(job int32, seconds float64) bool {
	const never = 1e100 // leaves room to add and square times
	if !(seconds < never) {
		e.fail(job, fmt.Errorf("a step on %s would take %g s: check the units of its sizes and of the speeds", e.devices[e.placed[job]].name, seconds))
	}
	return seconds < never
}

func (t *task) delivered(transfer *Transfer) {
	recycle(&t.engine.spareTransfers, transfer)
	t.engine.partDone(t)
}

func (e *engine) partDone(t *task) {
	if t.pending--; t.pending == 0 {
		e.advance(t)
	}
}

// advance takes a task through its stages, up to one that takes time.
func (e *engine) advance(t *task) {
	j, d := &e.jobs[t.job], t.device
	for t.pending == 0 {
		switch t.stage++; t.stage {
		case copyingIn:
			if d.gpu != nil {
				e.move(t, d.copyIn, j.received())
			}
		case computing:
			t.pending++
			if d.gpu != nil && d.load > 0 {
				d.kernels.Push(t)
			} else {
				e.startCompute(t, d)
			}
		case copyingOut:
			e.results[t.job].ComputeEnd = e.sim.Now()
			d.addActive(-t.width, e.sim.Now())
			if t.sends {
				e.move(t, d.copyOut, e.sent(t.job))
			}
		case returning:
			e.release(t, d)
			if t.sends {
				e.move(t, e.output(t.job, d), j.Output)
			}
		default:
			e.finish(t)
			return
		}
	}
}

func (e *engine) startCompute(t *task, d *device) {
	j := &e.jobs[t.job]
	e.results[t.job].ComputeStart = e.sim.Now()
	d.addActive(t.width, e.sim.Now())
	var seconds float64
	if d.gpu != nil {
		seconds = d.time(j)
	} else {
		seconds = d.cpu.coreTime(&j.CPU)
		e.move(t, d.memoryBus, j.CPU.Bytes)
	}
	if e.checkTime(t.job, seconds) {
		d.compute(t, seconds, e.sim.Now())
	}
}

func (e *engine) endCompute(d *device) {
	t := d.computed(e.sim.Now())
	if d.kernels.Len() > 0 {
		e.startCompute(d.kernels.Pop(), d)
	}
	e.partDone(t)
}

// release frees a task's room, charges for it, and lets waiting jobs in.
func (e *engine) release(t *task, d *device) {
	j, r := &e.jobs[t.job], &e.results[t.job]
	if d.price > 0 {
		seconds := e.sim.Now() - r.Start
		if d.shared || d.slots > d.lanes() {
			seconds = d.time(j) // the job keeps no other from computing, except while it does
		}
		r.Cost += d.price * seconds * float64(t.width) / float64(d.lanes())
	}
	d.stored -= t.memory
	if d.held -= t.width; d.held == 0 {
		d.stored = 0 // sheds rounding errors
	}
	e.correctPlan(t.job, d)
	e.refill(d)
}

func (e *engine) finish(t *task) {
	job := t.job
	recycle(&e.spareTasks, t)
	e.results[job].Finish = e.sim.Now()
	e.finished++
	e.bar.Add(1)
	// A follower's count also drops at its arrival, so it is ready at -1.
	for _, f := range e.workflow.followersOf(job) {
		if e.workflow.unfinished[f]--; e.workflow.unfinished[f] < 0 {
			e.place(f)
		}
	}
}
