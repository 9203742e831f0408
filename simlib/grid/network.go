package grid

import (
	"errors"
	"fmt"
	"math"

	"gpusim/simlib/des"
	"gpusim/simlib/internal/queue"
)

// A Network moves data over a platform's links, in a simulation of your own.
//
// A transfer first waits the sum of its links' latencies, using no bandwidth. It
// then moves at its max-min fair rate, which is found anew whenever a transfer
// starts or ends. There is no protocol overhead.
type Network struct {
	sim      *des.Sim
	topology *topology
	channels [][2]*channel // of each link, forward and backward; made on first use
	routes   map[[2]int32]*route
	steps    []step // scratch

	latent  queue.Heap[*Transfer] // by the time at which their latency ends
	arrival *des.Timer
	sharing
}

// A Transfer is data on its way.
type Transfer struct {
	item  queue.Item[*Transfer]
	route *route
	bytes float64
	owner receiver
}

// A receiver hears of a transfer's end. Unlike a closure it costs no allocation,
// which counts with a million jobs.
type receiver interface{ delivered(*Transfer) }

type callback func()

func (f callback) delivered(*Transfer) {
	if f != nil {
		f()
	}
}

// NewNetwork returns the links of p, running on sim. Its nodes need only names.
func NewNetwork(sim *des.Sim, p Platform) (*Network, error) {
	if sim == nil {
		return nil, errors.New("grid: the simulation is nil: make one with des.New")
	}
	t, err := newTopology(p)
	if err != nil {
		return nil, err
	}
	n := &Network{sim: sim, topology: t, channels: make([][2]*channel, len(p.Links)), routes: map[[2]int32]*route{}}
	n.arrival = sim.NewTimer(n.endLatencies)
	n.settle = n.share
	return n, nil
}

// Send starts a transfer between two nodes, and calls done, if it is not nil,
// when the last byte has arrived. That is always a later event, even within one
// node. An unknown or unreachable node or a bad size fails the simulation.
func (n *Network) Send(from, to string, bytes float64, done func()) *Transfer {
	t := &Transfer{bytes: bytes, owner: callback(done)}
	r, err := n.lookUp(from, to, bytes)
	if err != nil {
		n.sim.Fail(err)
		return t
	}
	n.send(t, r)
	return t
}

// Time returns the seconds that a transfer takes when the links are otherwise idle.
func (n *Network) Time(from, to string, bytes float64) (float64, error) {
	r, err := n.lookUp(from, to, bytes)
	if err != nil {
		return 0, err
	}
	return r.time(bytes), nil
}

// Cancel stops a transfer and frees its bandwidth; its done is never called. It
// does nothing to a transfer that has ended.
func (n *Network) Cancel(t *Transfer) {
	switch {
	case t == nil || !t.item.Queued():
	case t.bytes == moving:
		// The timer may stand at this transfer's end. Sharing sets it again.
		t.route.bottleneck.timer.Stop()
		n.leave(t)
	default:
		n.latent.Remove(&t.item)
		n.awaitLatency()
	}
}

// moving replaces a transfer's bytes once its route's heap holds them.
const moving = -1

func (n *Network) lookUp(from, to string, bytes float64) (*route, error) {
	var ends [2]int32
	for i, name := range [2]string{from, to} {
		v, ok := n.topology.vertices[name]
		if !ok {
			return nil, fmt.Errorf("grid: a transfer names %q, which is not on the platform", name)
		}
		ends[i] = v
	}
	r, err := n.route(ends[0], ends[1])
	if err == nil {
		err = notNegative(field{"its size", bytes})
	}
	if err != nil {
		return nil, fmt.Errorf("grid: transfer from %q to %q: %w", from, to, err)
	}
	return r, nil
}

func (n *Network) route(from, to int32) (*route, error) {
	if r := n.routes[[2]int32{from, to}]; r != nil {
		return r, nil
	}
	steps, err := n.topology.path(n.steps[:0], from, to)
	if err != nil {
		return nil, err
	}
	n.steps = steps
	r := newRoute(0)
	for _, s := range steps {
		l, pair := &n.topology.links[s.link], &n.channels[s.link]
		r.latency += l.Latency
		if math.IsInf(l.Bandwidth, 1) {
			continue
		}
		way := 0
		if s.backward && !l.HalfDuplex {
			way = 1
		}
		if pair[way] == nil {
			pair[way] = n.newChannel(l.Bandwidth)
		}
		r.cross(pair[way])
		r.costPerByte += l.CostPerSecond / l.Bandwidth
	}
	n.routes[[2]int32{from, to}] = r
	return r, nil
}

func (n *Network) send(t *Transfer, r *route) {
	t.item.Value, t.route = t, r
	if r.latency == 0 && t.bytes > 0 && len(r.hops) > 0 {
		n.enter(t)
		return
	}
	n.latent.Set(&t.item, n.sim.Now()+r.latency)
	if first, end := n.latent.Min(); first == t {
		n.arrival.Set(end)
	}
}

// endLatencies starts one transfer, so that each counts as an event and a loop
// of empty transfers is caught as a stall.
func (n *Network) endLatencies() {
	t, _ := n.latent.Min()
	n.latent.Remove(&t.item)
	n.awaitLatency()
	if t.bytes > 0 && len(t.route.hops) > 0 {
		n.enter(t)
	} else {
		t.owner.delivered(t)
	}
}

func (n *Network) awaitLatency() {
	if n.latent.Len() == 0 {
		n.arrival.Stop()
		return
	}
	_, end := n.latent.Min()
	n.arrival.Set(end)
}
