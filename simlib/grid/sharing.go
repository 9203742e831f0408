package grid

import (
	"math"

	"gpusim/simlib/des"
	"gpusim/simlib/internal/queue"
)

// This file keeps max-min fair rates exact without visiting each transfer.
//
// Transfers on one route have one rate, and so have all routes with the same
// bottleneck. Each bottleneck therefore counts the bytes served to any one of its
// transfers, and a transfer ends when that count reaches a mark fixed at its
// start. A change of rate touches only the count. Rates are found by progressive
// filling on channels, with arcs that say how many transfers of one bottleneck
// cross another channel. A route is touched only when its bottleneck changes.

// A channel is a bandwidth to be shared: one way of a link, a bus, or a memory.
type channel struct {
	// Scratch of the present filling, first so that it shares a cache line.
	left    float64 // bandwidth not yet given out
	open    float64 // transfers whose rate is not yet fixed
	visited uint64  // the filling that last included the channel
	filled  uint64  // the filling that last found it a bottleneck

	capacity  float64
	transfers float64 // that cross it
	own       float64 // of those, the ones whose bottleneck it is
	narrowest int     // routes in use on which no channel is narrower
	demand    float64 // the most that the routes in use could carry
	routes    []crossing
	out       []arc
	in        []*edge
	item      queue.Item[*channel]

	rate          float64 // of each of its own transfers
	served, since float64 // bytes given to each, up to that time
	ending        queue.Heap[*route]
	timer         *des.Timer
	changed       bool    // the timer needs setting
	seeded        bool    // it is in sharing.seeds
	carried       float64 // bytes of the transfers that have started

	// Most channels serve one route, whose entries then lie here beside the rest.
	oneRoute [1]crossing
	oneOut   [1]arc
	oneIn    [1]*edge
}

// matters reports whether the channel can limit a rate. Channels that cannot
// are left out of a filling, which keeps it local.
func (c *channel) matters() bool { return c.own > 0 || c.narrowest > 0 || c.demand > c.capacity }

func (c *channel) advance(now float64) {
	c.served += c.rate * (now - c.since)
	c.since = now
}

// An edge stands for the transfers that one channel limits and another carries.
// While there are any it is in from.out, as an arc, and in to.in.
type edge struct {
	from, to *channel
	out, in  int // indexes there; out is -1 when absent
}

type arc struct {
	to        *channel
	transfers float64
	edge      *edge
}

func (e *edge) add(transfers float64) {
	from, to := e.from, e.to
	if e.out < 0 {
		e.out, e.in = len(from.out), len(to.in)
		from.out, to.in = append(from.out, arc{to, 0, e}), append(to.in, e)
	}
	if from.out[e.out].transfers += transfers; from.out[e.out].transfers == 0 {
		from.out[len(from.out)-1].edge.out, to.in[len(to.in)-1].in = e.out, e.in
		from.out, to.in = swapOut(from.out, e.out), swapOut(to.in, e.in)
		e.out = -1
	}
}

func swapOut[T any](s []T, i int) []T {
	s[i] = s[len(s)-1]
	return s[:len(s)-1]
}

// A route is a set of channels, and the transfers that are moving over them.
type route struct {
	item        queue.Item[*route]
	bottleneck  *channel
	offset      float64 // the route's count of bytes served, less its bottleneck's
	ending      queue.Heap[*Transfer]
	hops        []hop
	narrowest   *channel
	bandwidth   float64 // of the narrowest channel
	latency     float64
	costPerByte float64
	fewHops     [3]hop
}

type hop struct {
	channel *channel
	index   int   // in channel.routes
	edge    *edge // from the bottleneck, unless this is it
}

type crossing struct {
	route *route
	hop   *hop
}

func newRoute(latency float64, channels ...*channel) *route {
	r := &route{latency: latency, bandwidth: math.Inf(1)}
	r.item.Value, r.hops = r, r.fewHops[:0]
	for _, c := range channels {
		r.cross(c)
	}
	return r
}

func (r *route) cross(c *channel) {
	r.hops = append(r.hops, hop{channel: c})
	if c.capacity < r.bandwidth {
		r.narrowest, r.bandwidth = c, c.capacity
	}
}

func (r *route) time(bytes float64) float64 { return r.latency + bytes/r.bandwidth }

// count adds transfers to those that the route's bottleneck limits.
func (r *route) count(transfers float64) {
	r.bottleneck.own += transfers
	for i := range r.hops {
		if h := &r.hops[i]; h.channel != r.bottleneck {
			h.edge.add(transfers)
		}
	}
}

// requeue files the route in its bottleneck under its next transfer to end.
func (r *route) requeue() {
	b := r.bottleneck
	b.changed = true
	if r.ending.Len() == 0 {
		b.drop(r)
		return
	}
	_, mark := r.ending.Min()
	b.ending.Set(&r.item, mark-r.offset)
}

func (c *channel) drop(r *route) {
	c.changed = true
	if c.ending.Remove(&r.item); c.ending.Len() == 0 {
		c.timer.Stop()
		c.rate, c.served = 0, 0 // a small count keeps its precision
	}
}

// sharing is the part of a Network that shares bandwidth.
type sharing struct {
	edges   map[[2]*channel]*edge
	seeds   []*channel // where something has changed in this instant
	settle  func()
	filling uint64
	region  []*channel
	order   queue.Heap[*channel]
	inUse   int // channels that carry a transfer
}

func (n *Network) newChannel(capacity float64) *channel {
	c := &channel{capacity: capacity}
	c.item.Value, c.routes, c.out, c.in = c, c.oneRoute[:0], c.oneOut[:0], c.oneIn[:0]
	c.timer = n.sim.NewTimer(func() { n.deliver(c) })
	return c
}

func (n *Network) setBottleneck(r *route, b *channel) {
	if r.bottleneck == b {
		return
	}
	r.bottleneck = b
	for i := range r.hops {
		h := &r.hops[i]
		if h.channel == b || h.edge != nil && h.edge.from == b {
			continue
		}
		ends := [2]*channel{b, h.channel}
		if h.edge = n.edges[ends]; h.edge == nil {
			if n.edges == nil {
				n.edges = map[[2]*channel]*edge{}
			}
			h.edge = &edge{from: b, to: h.channel, out: -1}
			n.edges[ends] = h.edge
		}
	}
}

// enter starts moving a transfer.
func (n *Network) enter(t *Transfer) {
	r := t.route
	if r.ending.Len() == 0 {
		n.open(r)
	}
	r.bottleneck.advance(n.sim.Now())
	r.ending.Set(&t.item, r.bottleneck.served+r.offset+t.bytes)
	for i := range r.hops {
		c := r.hops[i].channel
		c.transfers++
		c.carried += t.bytes
	}
	t.bytes = moving
	r.count(1)
	r.requeue()
	if r.alone() {
		n.setRate(r.bottleneck, r.bandwidth/r.bottleneck.own)
	} else {
		n.seed(r)
	}
}

// alone reports whether r has its narrowest channel to itself, and no other matters.
func (r *route) alone() bool {
	for i := range r.hops {
		if c := r.hops[i].channel; c != r.narrowest && c.matters() {
			return false
		}
	}
	return len(r.narrowest.routes) == 1
}

func (n *Network) leave(t *Transfer) {
	r := t.route
	r.ending.Remove(&t.item)
	for i := range r.hops {
		r.hops[i].channel.transfers--
	}
	r.count(-1)
	r.requeue()
	if r.ending.Len() == 0 {
		n.close(r)
	}
	n.seed(r)
}

// open puts a route in use, under a guess at its bottleneck that filling corrects.
func (n *Network) open(r *route) {
	guess, rate := r.narrowest, r.bandwidth
	for i := range r.hops {
		h := &r.hops[i]
		c := h.channel
		if h.index = len(c.routes); h.index == 0 {
			n.inUse++
		}
		c.routes = append(c.routes, crossing{r, h})
		c.demand += r.bandwidth
		if c.rate > 0 && c.rate < rate {
			guess, rate = c, c.rate
		}
	}
	r.narrowest.narrowest++
	r.offset = 0
	n.setBottleneck(r, guess)
}

func (n *Network) close(r *route) {
	for i := range r.hops {
		h := &r.hops[i]
		c := h.channel
		c.routes[len(c.routes)-1].hop.index = h.index
		c.routes = swapOut(c.routes, h.index)
		if c.demand -= r.bandwidth; len(c.routes) == 0 {
			c.demand = 0 // sheds rounding errors
			n.inUse--
		}
	}
	r.narrowest.narrowest--
}

// seed asks for the rates around r to be found again at the end of the instant.
func (n *Network) seed(r *route) {
	for i := range r.hops {
		if c := r.hops[i].channel; !c.seeded && c.matters() {
			if len(n.seeds) == 0 {
				n.sim.Settle(n.settle)
			}
			c.seeded = true
			n.seeds = append(n.seeds, c)
		}
	}
}

// deliver ends the transfer for which c's timer was set.
func (n *Network) deliver(c *channel) {
	r, mark := c.ending.Min()
	c.served, c.since = mark, n.sim.Now()
	t, _ := r.ending.Min()
	n.leave(t)
	if c.ending.Len() > 0 {
		if _, next := c.ending.Min(); next <= mark {
			c.timer.Set(c.since) // transfers that end together cost one filling
		}
	}
	t.owner.delivered(t)
}

// gather lists the channels whose rates the seeds can affect.
func (n *Network) gather() {
	n.filling++
	region := n.region[:0]
	visit := func(c *channel) {
		if c.visited != n.filling && c.matters() {
			c.visited, c.left, c.open = n.filling, c.capacity, c.transfers
			region = append(region, c)
		}
	}
	for _, c := range n.seeds {
		c.seeded = false
		visit(c)
	}
	n.seeds = n.seeds[:0]
	for i := 0; i < len(region) && len(region) < n.inUse; i++ {
		for _, a := range region[i].out {
			visit(a.to)
		}
		for _, e := range region[i].in {
			visit(e.from)
		}
	}
	n.region = region
}

// share finds the rates by progressive filling: the channel with the least
// bandwidth left for each open transfer is the bottleneck of them all.
func (n *Network) share() {
	n.gather()
	if len(n.region) == 0 {
		return
	}
	// One bottleneck often limits all, so the first is found without the heap.
	first, rate, open := n.region[0], math.Inf(1), 0.0
	for _, c := range n.region {
		if open += c.own; c.left < rate*c.open {
			first, rate = c, c.left/c.open
		}
	}
	if open -= n.fill(first, rate); open == 0 {
		return
	}
	for _, c := range n.region {
		if c.open > 0 && c != first {
			n.order.Set(&c.item, c.left/c.open)
		}
	}
	for open > 0 {
		// Shares only rise, so a stale key is mended when it comes to the top.
		b, key := n.order.Min()
		if b.open > 0 && b.left/b.open > key {
			n.order.Set(&b.item, b.left/b.open)
		} else if n.order.Remove(&b.item); b.open > 0 {
			rate = max(rate, key)
			open -= n.fill(b, rate)
		}
	}
	n.order.Clear()
}

// fill gives a rate to the open transfers that cross b, and returns their number.
func (n *Network) fill(b *channel, rate float64) float64 {
	if b.filled = n.filling; b.own < b.open {
		n.claim(b, n.sim.Now())
	}
	for _, a := range b.out {
		a.to.left -= a.transfers * rate
		a.to.open -= a.transfers
	}
	if b.changed || b.rate != rate {
		n.setRate(b, rate)
	}
	return b.own
}

func (n *Network) setRate(b *channel, rate float64) {
	b.advance(n.sim.Now())
	b.rate, b.changed = rate, false
	_, mark := b.ending.Min()
	b.timer.Set(b.since + max(mark-b.served, 0)/rate)
}

// claim makes b the bottleneck of every open route that crosses it.
func (n *Network) claim(b *channel, now float64) {
	b.advance(now)
	for _, x := range b.routes {
		r, old := x.route, x.route.bottleneck
		if old.filled == n.filling {
			continue
		}
		transfers := float64(r.ending.Len())
		old.advance(now)
		r.offset += old.served - b.served
		r.count(-transfers)
		old.drop(r)
		n.setBottleneck(r, b)
		r.count(transfers)
		r.requeue()
	}
}
