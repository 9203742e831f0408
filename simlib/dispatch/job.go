package dispatch

import (
	"math"
	"slices"
	"strings"

	"gpusim/simlib/batch"
	"gpusim/simlib/des"
	"gpusim/simlib/internal/sched"
	"gpusim/simlib/internal/tally"
)

// A job is a batch.Job from its arrival to its end.
type job struct {
	run      *run
	spec     *batch.Job
	out      *JobResult
	origin   *site
	parts    []*part
	winner   *part      // the copy that runs, or the widest of a span's parts
	timer    *des.Timer // its next review, or else its poll, or else its end
	end      float64
	rank     int32 // in order of arrival
	spans    bool  // the parts run together, in order of site; otherwise they are copies
	reviewed bool  // it counts in origin.waiting
}

// A part is a job's place at one site.
type part struct {
	sched.Entry
	job          *job
	site         *site
	parcel       parcel     // the file that is on its way
	timer        *des.Timer // the end of a copy that lost
	sent         float64    // when its files set out
	delivery     float64    // how long they took
	held         float64    // when it got its cores
	file         int32      // the next to send
	here, queued bool       // its files have all arrived; it has joined the queue
}

// Job is for a user's batch policy.
func (p *part) Job() *batch.Job { return p.job.spec }

// Started is called by the queue.
func (p *part) Started() {
	p.held = p.Start
	p.job.advance(p)
}

// times returns how long the job runs and is expected to, at a speed.
func (j *job) times(speed float64) (runs, expected float64) {
	runs, expected = sched.Times(j.spec.Run, j.spec.Limit)
	return runs / speed, expected / speed
}

// speed returns the pace of a part, which in a span is set by the slowest.
func (j *job) speed(p *part) float64 {
	if !j.spans {
		return p.site.Speed
	}
	slowest := math.Inf(1)
	for _, p := range j.parts {
		slowest = min(slowest, p.site.Speed)
	}
	return slowest / j.run.Span
}

func (j *job) newPart(s *site, cores int) *part {
	p := &part{job: j, site: s, sent: j.run.sim.Now()}
	p.Owner, p.Cores = p, cores
	j.parts = append(j.parts, p)
	return p
}

// launch sends a part's files, and tells its site of it.
func (j *job) launch(p *part) {
	_, p.Limit = j.times(j.speed(p))
	if p.sendFile(); j.spans || !p.here && !j.run.Overlap {
		j.run.change(p.site).Expect(p.sent, &p.Entry)
	}
}

// copyTo queues the whole job at a site.
func (j *job) copyTo(s *site) {
	p := j.newPart(s, j.spec.Cores)
	j.launch(p)
	j.advance(p)
	j.run.schedule()
}

// sendFile sends the next file that is not at the part's site. They go one by one.
func (p *part) sendFile() {
	j, r := p.job, p.job.run
	for r.courier.network != nil && int(p.file) < len(j.spec.Files) {
		f := j.spec.Files[p.file]
		p.file++
		if from := j.source(f); from != p.site.index && f.Bytes > 0 {
			p.parcel = r.courier.send(from, p.site.index, f.Bytes, p.fileArrived)
			return
		}
	}
	p.here, p.parcel, p.delivery = true, parcel{}, r.sim.Now()-p.sent
}

func (p *part) fileArrived() {
	if p.sendFile(); p.here {
		p.job.advance(p)
		p.job.run.schedule()
	}
}

func (j *job) source(f batch.File) int {
	if f.Site == "" {
		return j.origin.index
	}
	return j.run.index[f.Site]
}

// advance takes the next step after a part has got its files or its cores. The parts
// of a span queue one after another, in order of site, so that no two jobs can each
// hold what the other waits for.
func (j *job) advance(p *part) {
	r, group := j.run, []*part{p}
	if j.spans {
		group = j.parts
	}
	here := !slices.ContainsFunc(group, func(p *part) bool { return !p.here })
	if !here && !r.Overlap {
		return
	}
	if i := slices.IndexFunc(group, func(p *part) bool { return !p.Running() }); i >= 0 {
		if next := group[i]; !next.queued {
			next.queued = true
			r.change(next.site).Add(r.sim.Now(), &next.Entry)
		}
	} else if here {
		j.begin(group)
	}
}

// begin starts the parts that have both their files and their cores.
func (j *job) begin(group []*part) {
	r, now := j.run, j.run.sim.Now()
	widest := group[0]
	for _, p := range group {
		if p.Start != now {
			r.change(p.site).Restart(now, &p.Entry)
		}
		if p.Cores > widest.Cores {
			widest = p
		}
	}
	runs, _ := j.times(j.speed(widest))
	if j.winner != nil {
		widest.timer = r.sim.At(now+runs, func() {
			j.withdraw(widest)
			r.schedule()
		})
		return
	}
	j.stopReviews()
	j.winner, j.end = widest, now+runs
	if r.Poll == 0 {
		j.withdrawCopies()
	}
	j.wake(j.nextPoll())
}

// nextPoll returns when a running job's other copies will be withdrawn, or else its end.
func (j *job) nextPoll() float64 {
	if !j.hasCopies() {
		return j.end
	}
	start := j.winner.Start
	return min(j.end, max(start, j.spec.Submit+nextEpoch(start-j.spec.Submit, j.run.Poll)))
}

func (j *job) wake(at float64) {
	if j.timer == nil {
		j.timer = j.run.sim.NewTimer(j.woken)
	}
	j.timer.Set(at)
}

func (j *job) woken() {
	switch {
	case j.winner == nil:
		j.review()
	case j.run.sim.Now() < j.end:
		j.withdrawCopies()
		j.wake(j.end)
	default:
		j.withdrawCopies()
		j.finish()
	}
	j.run.schedule()
}

func (j *job) hasCopies() bool { return !j.spans && len(j.parts) > 1 }

func (j *job) withdrawCopies() {
	for j.hasCopies() {
		j.withdraw(j.parts[slices.IndexFunc(j.parts, func(p *part) bool { return p != j.winner })])
	}
}

// withdraw takes a part from its site. Any cores that it held were wasted.
func (j *job) withdraw(p *part) {
	j.release(p, j.run.sim.Now())
	j.parts = slices.DeleteFunc(j.parts, func(other *part) bool { return other == p })
}

// release frees what a part holds. Its cores did useful work from a given time on.
func (j *job) release(p *part, useful float64) {
	r, now := j.run, j.run.sim.Now()
	if !p.here {
		r.courier.cancel(p.parcel)
	}
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.Running() {
		use := tally.Plain
		if p.site != j.origin {
			use = tally.Marked
		}
		r.hold(p.site, p.Cores, p.held, useful, tally.Wasted)
		r.hold(p.site, p.Cores, useful, now, use)
	}
	r.change(p.site).Remove(now, &p.Entry)
	r.broker.freed()
}

func (j *job) finish() {
	out := j.out
	out.Start, out.Site = j.winner.Start, j.winner.site.Name
	for _, p := range j.parts {
		out.Delivery = max(out.Delivery, p.delivery)
		j.release(p, out.Start)
	}
	if j.spans {
		var names []string
		for _, p := range j.parts {
			names = append(names, p.site.Name)
		}
		out.Span = strings.Join(names, "+")
	}
	reason := ""
	if j.spec.Limit > 0 && j.spec.Run > j.spec.Limit {
		reason = tally.Stopped
	}
	j.leave(batch.Finished, reason)
}

// leave records the job's end, of whatever kind.
func (j *job) leave(status batch.Status, reason string) {
	r := j.run
	j.out.Status, j.out.Reason, j.out.Finish = status, reason, r.sim.Now()
	r.bar.Add(1)
	if r.left--; r.left == 0 {
		r.stopOutages()
	}
}
