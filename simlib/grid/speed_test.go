package grid_test

import (
	"testing"

	"gpusim/internal/workload"
	"gpusim/simlib/grid"
)

func benchmark(b *testing.B, w workload.Workload) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := grid.Run(b.Context(), w.Platform, w.Jobs, w.Settings); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkMasterWorker(b *testing.B) { benchmark(b, workload.MasterWorker(100_000, grid.Ready)) }
func BenchmarkTimeShared(b *testing.B)   { benchmark(b, workload.TimeShared(1_000_000)) }
func BenchmarkBackbone(b *testing.B)     { benchmark(b, workload.Backbone(10_000)) }
func BenchmarkEarliestFinish(b *testing.B) {
	benchmark(b, workload.MasterWorker(10_000, grid.EarliestFinish))
}
