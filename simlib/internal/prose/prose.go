// Package prose holds the wording that the library's results share.
package prose

import (
	"strconv"
	"strings"

	"gpusim/simlib/display"
)

// Count gives a number with its noun: "1 point", "2 points".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Plain joins the plain forms of some outputs.
func Plain(outputs []display.Data) string {
	var lines []string
	for _, output := range outputs {
		if text, _ := output.Data[display.MIMETypeText].(string); text != "" {
			lines = append(lines, strings.TrimRight(text, "\n"))
		}
	}
	return strings.Join(lines, "\n")
}
