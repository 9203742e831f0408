package gridsim

import (
	"context"
	"fmt"
	"os"
	"strings"

	"gpusim/simlib/display"
)

// A Result is one simulation's total, and the quirks that shaped it.
type Result struct {
	// Total is the original's only output, totalSimulationTime, in ms.
	Total float64
	// Gridlets were sent in Rounds to the Resources that registered in time.
	Gridlets, Rounds, Resources int
	// Quirks has a short name, such as "start-up" or "wake-up", for each warning.
	Quirks []string
	// Warnings explain the quirks that change the total by 0.1% or more, and by how much.
	Warnings []string
}

// Simulate runs a configuration by the original's rules.
func Simulate(ctx context.Context, c Config) (*Result, error) {
	d, err := diagnose(ctx, &c)
	if err != nil {
		return nil, fmt.Errorf("gridsim: %w", err)
	}
	return d.result(), nil
}

func diagnose(ctx context.Context, c *Config) (*diagnosis, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	o, err := simulate(ctx, c, fixes{})
	if err != nil {
		return nil, err
	}
	d := &diagnosis{ctx: ctx, config: c, outcome: o}
	d.run()
	return d, ctx.Err()
}

func (d *diagnosis) result() *Result {
	return &Result{d.outcome.total, d.config.gridlets(), d.outcome.rounds, d.outcome.resources, d.names, d.warnings}
}

// SimulateFile does what the original's runtime did with its two arguments: it
// reads a configuration file, simulates it, and writes the output file in the same
// spelling. After an error, an output file already there is left alone.
func SimulateFile(ctx context.Context, configPath, outputPath string) (*Result, error) {
	c, err := ReadConfig(configPath)
	if err != nil {
		return nil, err
	}
	in, _ := os.Stat(configPath)
	if out, err := os.Stat(outputPath); err == nil && out.Mode().IsRegular() && os.SameFile(in, out) {
		return nil, fmt.Errorf("gridsim: the output would replace the configuration %s: name another file", configPath)
	}
	d, err := diagnose(ctx, &c)
	if err != nil {
		return nil, fmt.Errorf("gridsim: %s: %w", configPath, err)
	}
	if err := writeOutput(outputPath, d.outcome.total, c.Distributed); err != nil {
		return nil, err
	}
	return d.result(), nil
}

func (r *Result) summary() string {
	return fmt.Sprintf("total simulation time: %.10g ms (gridlets: %d, rounds: %d, resources: %d)", r.Total, r.Gridlets, r.Rounds, r.Resources)
}

// Report shows the total and the warnings.
func (r *Result) Report() []display.Data {
	return []display.Data{display.Text(r.summary()), display.Warnings(r.Warnings...)}
}

// String returns the report as plain text.
func (r *Result) String() string {
	return strings.Join(append([]string{r.summary()}, r.Warnings...), "\nWarning: ")
}
