package fit

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gpusim/simlib/display"
)

// list joins names as prose does: "a, b and c".
func list(names []string) string {
	if n := len(names); n > 1 {
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
	return strings.Join(names, "")
}

// short formats x to four significant digits, and whole numbers in full.
func short(x float64) string {
	if a := math.Abs(x); a >= 1e4 && a < 1e9 && x == math.Trunc(x) {
		return display.Number(x)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// percent formats a fraction: "0.21%", "34%".
func percent(fraction float64) string {
	p := 100 * fraction
	if math.Abs(p) >= 10 && math.Abs(p) < 1e6 {
		return fmt.Sprintf("%.0f%%", p)
	}
	return strconv.FormatFloat(p, 'g', 2, 64) + "%"
}
