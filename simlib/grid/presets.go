package grid

// An architecture holds what the GPUs of one generation share, from NVIDIA's
// tables of compute capabilities.
type architecture struct {
	threads, blocks int     // on an SM
	sharedKiB       float64 // on an SM
	double          float64 // double-precision speed, as a fraction of single
	latency         float64 // cycles from an arithmetic instruction to its result
}

var (
	kepler     = architecture{2048, 16, 48, 1.0 / 24, 9}
	pascalP100 = architecture{2048, 32, 64, 1.0 / 2, 6}
	pascal     = architecture{2048, 32, 96, 1.0 / 32, 6}
	volta      = architecture{2048, 32, 96, 1.0 / 2, 4}
	turing     = architecture{1024, 16, 64, 1.0 / 32, 4}
	ampere     = architecture{2048, 32, 164, 1.0 / 2, 4}
	ada        = architecture{1536, 24, 100, 1.0 / 64, 4}
	hopper     = architecture{2048, 32, 228, 1.0 / 2, 4}
)

// Vendors state none of these, so they are assumptions, to be calibrated.
const (
	typicalLaunch      = 5e-6
	typicalCopyLatency = 10e-6
	pcie3              = 12e9 // three quarters of 16 lanes' nominal rate; each generation doubles it
)

func (a architecture) gpu(name string, sms, coresPerSM int, clockMHz, gflops, memoryGiB, gbPerSecond, bus float64) GPU {
	const sharedBytesPerCycle = 32 * 4 // 32 banks of a word each
	return GPU{
		Name: name, SMs: sms,
		Speed: gflops * 1e9, DoubleSpeed: gflops * 1e9 * a.double,
		Bandwidth:       gbPerSecond * 1e9,
		SharedBandwidth: float64(sms) * sharedBytesPerCycle * clockMHz * 1e6,
		Memory:          memoryGiB * (1 << 30),
		ThreadsPerSM:    a.threads, BlocksPerSM: a.blocks, RegistersPerSM: 65536, SharedPerSM: a.sharedKiB * 1024,
		// Little's law, for code with two independent instructions at a time.
		LatencyWarps:   a.latency * float64(coresPerSM) / warpSize / 2,
		LaunchOverhead: typicalLaunch, CopyBandwidth: bus, CopyLatency: typicalCopyLatency,
	}
}

// GTX650 returns the GeForce GTX 650 (2012), the GPU of the original gpusim's papers.
func GTX650() GPU { return kepler.gpu("GeForce GTX 650", 2, 192, 1058, 812.5, 1, 80, pcie3) }

// P100 returns the Tesla P100 for PCIe, with 16 GB.
func P100() GPU { return pascalP100.gpu("Tesla P100-PCIE-16GB", 56, 64, 1380, 9519, 16, 732, pcie3) }

// P4 returns the Tesla P4.
func P4() GPU { return pascal.gpu("Tesla P4", 40, 64, 1113, 5699, 8, 192, pcie3) }

// V100 returns the Tesla V100 for PCIe, with 32 GB.
func V100() GPU { return volta.gpu("Tesla V100-PCIE-32GB", 80, 64, 1370, 14029, 32, 900, pcie3) }

// T4 returns the Tesla T4.
func T4() GPU { return turing.gpu("Tesla T4", 40, 64, 1590, 8141, 15, 320, pcie3) }

// A100 returns the A100 for PCIe, with 40 GB.
func A100() GPU { return ampere.gpu("NVIDIA A100-PCIE-40GB", 108, 64, 1410, 19492, 40, 1555, 2*pcie3) }

// A100SXM returns the A100 for SXM4, with 40 GB.
func A100SXM() GPU {
	return ampere.gpu("NVIDIA A100-SXM4-40GB", 108, 64, 1410, 19492, 40, 1555, 2*pcie3)
}

// A100With80GB returns the A100 for PCIe, with 80 GB.
func A100With80GB() GPU {
	return ampere.gpu("NVIDIA A100 80GB PCIe", 108, 64, 1410, 19492, 80, 1935, 2*pcie3)
}

// L4 returns the L4.
func L4() GPU { return ada.gpu("NVIDIA L4", 60, 128, 2040, 31334, 24, 300, 2*pcie3) }

// H100 returns the H100 for SXM5, with 80 GB.
func H100() GPU { return hopper.gpu("NVIDIA H100 80GB HBM3", 132, 128, 1980, 66908, 80, 3430, 4*pcie3) }

// GPUs returns every preset, oldest first. Speeds are peaks without tensor cores.
// The launch overhead, the copy costs and LatencyWarps are typical values and not
// the vendor's; calibrate them where they matter.
func GPUs() []GPU {
	return []GPU{GTX650(), P100(), P4(), V100(), T4(), A100(), A100SXM(), A100With80GB(), L4(), H100()}
}
