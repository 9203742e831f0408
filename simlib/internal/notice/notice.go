// Package notice shows the warnings of calls whose result, such as a dataframe,
// cannot carry them.
package notice

import (
	"context"
	"fmt"
	"os"

	"gpusim/simlib/display"
)

// Warn shows a message under the cell in a notebook. Elsewhere it goes to
// standard error, as standard output may hold results.
func Warn(message string) {
	_, bar := display.Progress(context.Background(), "", 0) // only a notebook has bars
	if bar.Done(); bar == nil || display.Show(display.Warnings(message)) != nil {
		fmt.Fprintln(os.Stderr, "Warning:", message)
	}
}
