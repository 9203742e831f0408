// Package batch simulates one cluster's batch queue: rigid parallel jobs under
// first-come-first-served, backfilling, or a policy of your own.
//
// Jobs come from a trace ([Read]), a dataframe ([From]) or a [Generator], and [Run]
// replays them. Times are in seconds. Package dispatch joins such clusters into a
// federation, and repeats runs to give confidence intervals.
package batch

import (
	"fmt"

	"gpusim/simlib/internal/sched"
)

// A Job needs a fixed number of cores, all at once, until it ends.
type Job struct {
	Name   string
	Submit float64 // s
	Cores  int
	// Run is how long the job runs, in seconds, on a site of speed 1.
	Run float64
	// Limit is the time that was asked for, which is all that a scheduler knows. A
	// job is stopped when it reaches it. Zero means that Run is known exactly.
	Limit float64
	// User is for policies and rules of your own.
	User string
	// Site is where the job is submitted, and Files is its input. Only package
	// dispatch uses them.
	Site  string
	Files []File
}

// A File must be at a site before its job can queue there.
type File struct {
	Bytes float64
	// Site holds the file. Empty means the site where the job is submitted.
	Site string
}

func (j *Job) check() error { return sched.CheckJob(j.Cores, j.Submit, j.Run, j.Limit) }

func checkJobs(jobs []Job) error {
	for i := range jobs {
		if err := jobs[i].check(); err != nil {
			return fmt.Errorf("batch: %s: %w", sched.JobName(i, jobs[i].Name), err)
		}
	}
	return nil
}

// A Status is how a job ended.
type Status string

// Every job ends in one of these ways.
const (
	Finished Status = "finished" // it ran to its end or its limit
	Rejected Status = "rejected" // there is nowhere that it could run
	Failed   Status = "failed"   // it was lost with a site; only in package dispatch
)
