package forecast

import (
	"fmt"
	"math"
	"strconv"

	"github.com/go-gota/gota/series"

	"gpusim/simlib/display"
	"gpusim/simlib/frame"
)

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// short formats x to four significant digits, and counts in full.
func short(x float64) string {
	if math.IsInf(x, 1) {
		return "unlimited"
	}
	if a := math.Abs(x); a >= 9999.5 && a <= maxCount {
		return display.Number(math.Round(x))
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// rounded keeps the digits that a reader of a report needs.
func rounded(x float64, digits int) float64 {
	r, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // its own output always parses
	return r
}

// percent formats a fraction to three digits: "67%", "1.25%".
func percent(fraction float64) string { return display.Number(rounded(100*fraction, 3)) + "%" }

// prefixed formats an amount with a decimal prefix: "12.5 GB/s", "1.1 µs".
func prefixed(x float64, symbol string) string {
	if math.IsInf(x, 1) {
		return "unlimited"
	}
	prefixes := []string{"n", "µ", "m", "", "k", "M", "G", "T", "P", "E"}
	power := 0
	if x != 0 {
		power = min(max(int(math.Floor(math.Log10(math.Abs(rounded(x, 4)))/3+1e-9)), -3), 6)
	}
	if symbol == "s" {
		power = min(power, 0)
	}
	return fmt.Sprintf("%s %s%s", short(x/math.Pow10(3*power)), prefixes[power+3], symbol)
}

func seconds(x float64) string   { return prefixed(x, "s") }
func bandwidth(x float64) string { return prefixed(x, "B/s") }

func each[T, V any](items []T, get func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = get(item)
	}
	return values
}

// column makes a column with one value for each item.
func column[T any, V frame.Value](name string, items []T, get func(T) V) series.Series {
	return frame.Column(name, each(items, get))
}
