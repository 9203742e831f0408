package datasets

// An entry describes one file of other people's measurements.
type entry struct {
	name, about       string
	file, url, sha256 string
	bytes             int64
	licence, credit   string
	columns           []rename // those to keep, or nil for all
}

// A rename gives a column of the original file its tidy name.
type rename struct{ from, to string }

var spartaColumns = []rename{
	{"No. Ranks", "ranks"},
	{"No. Nodes", "nodes"},
	{"Particles Per Cell [PPC]", "particles_per_cell"},
	{"No. Particles", "particles"},
	{"No. Steps", "steps"},
	{"Wall Time (sec)", "wall_time_s"},
	{"FOM (M-particle-steps/sec/node)", "fom_Mparticle_steps_per_s_per_node"},
}

var catalogue = []entry{
	{
		name:    "gtx650-matmul",
		about:   "Blocked matrix product on a GeForce GTX 650, from the original gpusim",
		file:    "gtx650-matmul.gsc",
		url:     "https://raw.githubusercontent.com/illia-okonskyi/gpusim/b47313c1b551fca50283851f0955333575beb844/cpp/gpusim-fe/gpusim-fe.MatrixMultiplyExperimentPlugin/mm_calibration_data.gsc",
		sha256:  "b48553a10e62605365901946ae8e5b1555611e8d79ad64a208362f9e65e249c5",
		bytes:   4186,
		licence: "none stated",
		credit:  "Okonsky, Doroshenko, Zhereb (2013)",
		columns: []rename{
			{"matrixSize", "matrix_size"},
			{"blockSize", "block_size"},
			{"time_ms", "time_ms"},
		},
	},
	{
		name:    "gtx650-nbody",
		about:   "N-body simulation on a GeForce GTX 650, from the original gpusim",
		file:    "gtx650-nbody.gsc",
		url:     "https://raw.githubusercontent.com/illia-okonskyi/gpusim/b47313c1b551fca50283851f0955333575beb844/cpp/gpusim-fe/gpusim-fe.NBodyExperimentPlugin/nb_calibration_data.gsc",
		sha256:  "4ded53b7d42bdab647713198be63c87ef0bbe7ab1d9b9b3a7a729c9032036b53",
		bytes:   2657,
		licence: "none stated",
		credit:  "Okonsky, Doroshenko, Zhereb (2013)",
		columns: []rename{
			{"n", "bodies"},
			{"tpb", "threads_per_block"},
			{"time_ms", "time_ms"},
		},
	},
	{
		name:    "five-gpus",
		about:   "Nine kernels on five GPUs. The last column is its authors' model, not a measurement",
		file:    "five-gpus.csv",
		url:     "https://raw.githubusercontent.com/marcosamaris/gpuperfpredict/35b81711089273c775f143ecaeadae03ebf5910a/results/BSP-based-model-NCA.csv",
		sha256:  "ce6eff0f08db1a4532a123204a99b8a629933533ba9aa62d83d3941ad10715cd",
		bytes:   193314,
		licence: "CC-BY-4.0",
		credit:  "Marcos Amaris et al., University of Sao Paulo",
		columns: []rename{
			{"gpus", "device"},
			{"apps", "kernel"},
			{"InputSize", "n"},
			{"measured", "time_s"},
			{"predicted", "published_bsp_model_prediction_s"},
		},
	},
	{
		name:    "modern-gpus-bmm",
		about:   "FP32 batched matrix products on GPUs from P100 to H100, which did not all run the same shapes",
		file:    "modern-gpus-bmm.csv",
		url:     "https://raw.githubusercontent.com/sitar-lab/NeuSight/6945927d9afcca2b9daf021f8395e53edc5b4eef/scripts/asplos/data/dataset/test/bmm.csv",
		sha256:  "04b8bb17c64eeab83bf5f74c88b727808994ecf436b995bea2c015c6065a6206",
		bytes:   2612152,
		licence: "MIT",
		credit:  "Lee, Phanishayee, Mahajan (NeuSight, ASPLOS 2025)",
		columns: []rename{
			{"Device", "device"},
			{"OPName", "op"},
			{"B", "batch"},
			{"M", "m"},
			{"N", "n"},
			{"K", "k"},
			{"Latency", "time_ms"},
		},
	},
	{
		name:    "sparta-node",
		about:   "SPARTA on one node. Runs had a fixed wall time, so use the rate",
		file:    "sparta-node.csv",
		url:     "https://raw.githubusercontent.com/lanl/benchmarks/7e0fdf9f64c956168ba45482977e9be72b3c2cae/doc/sphinx/08_sparta/ats3--all.csv",
		sha256:  "2b10ad51733ae57aa5bd26a91629c170bcb946f03f8b72cc020dc29421c13c3f",
		bytes:   113121,
		licence: "BSD-3-Clause",
		credit:  "LANL and Sandia, ATS-5 benchmarks",
		columns: spartaColumns,
	},
	{
		name:    "sparta-weak",
		about:   "Weak scaling of SPARTA. One 128-node row ran a smaller problem: leave it out",
		file:    "sparta-weak.csv",
		url:     "https://raw.githubusercontent.com/lanl/benchmarks/7e0fdf9f64c956168ba45482977e9be72b3c2cae/doc/sphinx/08_sparta/ats3--scale--all.csv",
		sha256:  "d4e73107229432af46bf6d27d2dbc598039aee0566b6e8fc4ae6488b2837aa6a",
		bytes:   12027,
		licence: "BSD-3-Clause",
		credit:  "LANL and Sandia, ATS-5 benchmarks",
		columns: spartaColumns,
	},
	{
		name:    "kth-sp2",
		about:   "Jobs of the IBM SP2 at KTH, as a trace in the Standard Workload Format",
		file:    "kth-sp2.swf",
		url:     "https://raw.githubusercontent.com/jad-darrous/predictsim/174c453f60a1604f9471ebbaaaafdc766d59f382/simulation/pyss/src/jad/logs/KTH-SP2_log.swf",
		sha256:  "b9e3ac3fd1099d735d3be36253d3d9af447ecc74af71037600a3a858e9f8901b",
		bytes:   2608407,
		licence: "none stated",
		credit:  "Lars Malinowsky; Parallel Workloads Archive (Feitelson, Tsafrir, Krakov)",
	},
}
