package forecast

import (
	"cmp"
	"math"
	"slices"
)

// A run is one measurement, as the logarithm of its cost.
type run struct {
	row                    int
	count, logCost, weight float64
}

// A point stands for all the runs at one count.
type point struct {
	runs    []run
	count   float64
	logCost float64 // the median
	weight  float64 // the mean
	scatter float64 // variance of one run about the median; 0 if no count has repeats
}

// doubt is the variance of the point's median.
func (p point) doubt() float64 {
	n := float64(len(p.runs))
	if n > 2 {
		n /= math.Pi / 2 // the median's efficiency
	}
	return p.scatter / n
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// byCount gathers runs of equal count, in rising order.
func byCount(runs []run) [][]run {
	runs = slices.Clone(runs)
	slices.SortFunc(runs, func(a, b run) int { return cmp.Or(cmp.Compare(a.count, b.count), cmp.Compare(a.logCost, b.logCost)) })
	var groups [][]run
	for i, r := range runs {
		if i == 0 || r.count != runs[i-1].count {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return groups
}

// maxPoints bounds the work of a forecast, which grows with its square.
const maxPoints = 24

// thinned joins neighbouring counts until at most maxPoints are left. Costs change
// slowly with the count, so near neighbours serve as repeats.
func thinned(groups [][]run) [][]run {
	if len(groups) <= maxPoints {
		return groups
	}
	first, last := groups[0][0].count, groups[len(groups)-1][0].count
	bins := make([][]run, maxPoints)
	for _, g := range groups {
		bin := int(math.Round((maxPoints - 1) * math.Log(g[0].count/first) / math.Log(last/first)))
		bins[bin] = append(bins[bin], g...)
	}
	return slices.DeleteFunc(bins, func(bin []run) bool { return bin == nil })
}

// summarise reduces each group to a point. It also returns the typical variance
// of a run. Few repeats say little of their scatter, so each point's is drawn
// towards the typical one as if by two more runs.
func summarise(groups [][]run) (points []point, scatter float64) {
	var variances []float64
	for _, g := range groups {
		p := point{runs: g}
		var counts, costs []float64
		for _, r := range g {
			counts, costs = append(counts, r.count), append(costs, r.logCost)
			p.weight += r.weight / float64(len(g))
		}
		p.count, p.logCost = median(counts), median(costs)
		if len(g) > 1 {
			p.scatter = robustVariance(costs)
			variances = append(variances, p.scatter)
		}
		points = append(points, p)
	}
	if len(variances) > 0 {
		slices.Sort(variances)
		scatter = variances[(len(variances)-1)/2]
	}
	for i, p := range points {
		own := float64(len(p.runs) - 1)
		points[i].scatter = (2*scatter + own*p.scatter) / (2 + own)
	}
	return points, scatter
}

// robustVariance estimates a variance from the median distance to the median,
// which one wild value among three or more cannot inflate much.
func robustVariance(values []float64) float64 {
	centre := median(values)
	distances := make([]float64, len(values))
	for i, v := range values {
		distances[i] = math.Abs(v - centre)
	}
	n := float64(len(values))
	sd := 1.4826 * median(distances) * n / (n - 0.8) // Croux and Rousseeuw's factor for small samples
	return sd * sd
}
