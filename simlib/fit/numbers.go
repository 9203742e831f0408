package fit

import (
	"math"
	"slices"
)

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func clamp(x, low, high float64) float64 { return min(max(x, low), high) }

// median averages the middle two of an even number of values, which none of
// gonum's quantile rules does.
func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}

// robustSD estimates the standard deviation of residuals about zero from their
// median size, so that outliers do not count.
func robustSD(residuals []float64) float64 {
	sizes := make([]float64, len(residuals))
	for i, r := range residuals {
		sizes[i] = math.Abs(r)
	}
	return 1.4826 * median(sizes)
}
