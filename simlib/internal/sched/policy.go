package sched

import (
	"errors"
	"fmt"
)

type kind uint8

const (
	unset kind = iota
	fcfs
	easy
	shortestFirst
	conservative
	custom
)

// A Policy decides which waiting jobs start.
type Policy struct {
	name  string
	kind  kind
	depth int
	pass  func(*Queue)
}

// The built-in policies.
var (
	FCFS          = Policy{name: "FCFS", kind: fcfs}
	EASY          = Policy{name: "EASY", kind: easy}
	ShortestFirst = Policy{name: "shortest first", kind: shortestFirst}
	Conservative  = Policy{name: "conservative", kind: conservative, depth: 256}
)

// Custom returns the policy that calls pass whenever jobs wait and something has changed.
func Custom(name string, pass func(*Queue)) Policy {
	return Policy{name: name, kind: custom, pass: pass}
}

// Deep returns conservative backfilling with reservations for so many jobs.
func Deep(depth int) Policy {
	return Policy{name: fmt.Sprint("conservative to depth ", depth), kind: conservative, depth: depth}
}

// Name returns the policy's name, which is empty for the zero Policy.
func (p Policy) Name() string { return p.name }

// Or returns p, or fallback if p is the zero Policy, and the mistake in it.
func (p Policy) Or(fallback Policy) (Policy, error) {
	switch {
	case p.kind == unset:
		return fallback, nil
	case p.kind == custom && p.pass == nil:
		return p, fmt.Errorf("the policy %q has a nil function", p.name)
	case p.kind == conservative && p.depth < 1:
		return p, fmt.Errorf("the policy's depth is %d: it must be at least 1", p.depth)
	}
	return p, nil
}

func (q *Queue) startHeads() {
	for e := q.backlog.head; e != nil && e.Cores <= q.idle; e = q.backlog.head {
		q.Start(e)
	}
}

// backfill lets later jobs start if they cannot delay the first: they end before
// its shadow time, or use only cores that it will not need (Lifka, 1995).
func (q *Queue) backfill() {
	if q.startHeads(); q.backlog.n < 2 || q.idle == 0 {
		return
	}
	shadow, extra := q.now, q.idle-q.backlog.head.Cores
	for e := range q.running.all {
		if extra >= 0 && e.End > shadow {
			break
		}
		shadow, extra = e.End, extra+e.Cores
	}
	for {
		e := q.backlog.find(gap{q.idle, extra, q.now, shadow}, q.policy.kind == shortestFirst)
		if e == nil {
			return
		}
		if q.now+e.Limit > shadow {
			extra -= e.Cores
		}
		q.Start(e)
	}
}

func (q *Queue) askUser() {
	if q.policy.pass(q); q.idle == q.cores {
		q.Fail(errors.New("it started no job although every core is idle: nothing might ever call it again"))
	}
}
