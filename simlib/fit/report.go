package fit

import (
	"fmt"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"gpusim/simlib/display"
	"gpusim/simlib/unit"
)

// Frame returns the constants as a dataframe.
func (r *Result) Frame() dataframe.DataFrame {
	var names, units []string
	var values []float64
	for _, e := range r.Constants {
		names, units, values = append(names, e.Name), append(units, e.Unit), append(values, e.Value)
	}
	return dataframe.New(series.New(names, series.String, "constant"), series.New(values, series.Float, "value"), series.New(units, series.String, "unit"))
}

// Residuals returns the data with the model's value and its error, which is
// modelled/measured − 1 in percent, for each row.
func (r *Result) Residuals() dataframe.DataFrame {
	errs := make([]float64, len(r.fitted))
	for i, f := range r.fitted {
		errs[i] = 100 * (f/r.Data.Y[i] - 1)
	}
	return r.Data.Frame().
		Mutate(series.New(r.fitted, series.Float, unit.Prefix("modelled", r.Data.YName))).
		Mutate(series.New(errs, series.Float, "error_pct"))
}

func (r *Result) summary() []display.Data {
	head := r.Name
	if r.Formula != "" {
		head = r.Data.YName + " = " + r.Formula
	}
	head += fmt.Sprintf("\nMean error %s, worst %s, over %s.", percent(r.MeanError), percent(r.WorstError), count(len(r.Data.Y), "measurement"))
	return []display.Data{display.Text(head), display.Table(r.Frame()), display.Warnings(r.Warnings...)}
}

// Report shows the formula, the error, the constants, the warnings and the plots.
func (r *Result) Report() []display.Data { return r.summary() }

// String gives the report without its plots.
func (r *Result) String() string { return plainText(r.summary()) }
