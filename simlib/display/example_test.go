package display_test

import "gpusim/simlib/display"

// A verdict shows itself as several outputs.
type verdict struct{ text, doubt string }

func (v verdict) Report() []display.Data {
	return []display.Data{display.Text(v.text), display.Warnings(v.doubt)}
}

func ExampleShow() {
	if err := display.Show(verdict{"The GPU wins.", "It was timed only once."}); err != nil {
		panic(err)
	}
	// Output:
	// The GPU wins.
	// Warning: It was timed only once.
}
