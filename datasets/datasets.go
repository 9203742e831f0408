// Package datasets loads example measurements by name.
//
// The project's own are built in. Other people's are downloaded from their
// origin on first use, checked against a SHA-256 and kept in the user's cache.
// A copy in the folder that the environment variable GPUSIM_DATA names is used
// first, which serves machines with no network.
package datasets

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"gpusim/simlib/frame"
)

//go:embed *.csv *.txt
var own embed.FS

var aboutOwn = map[string]string{
	"cpu-matmul": "Blocked float64 matrix product on one CPU core",
	"cpu-blocks": "The same product with five block sizes, as go test -bench printed it",
}

// ErrUnavailable is wrapped in the error for a public dataset that is not on
// this machine and cannot be downloaded. Test for it with errors.Is.
var ErrUnavailable = errors.New("unavailable")

// Load returns a dataset with one measurement in each row, and units in the
// columns' names. [List] gives the names.
func Load(ctx context.Context, name string) (dataframe.DataFrame, error) {
	if file, content := builtIn(name); file != "" {
		return frame.ReadFrom(bytes.NewReader(content), file)
	}
	e, err := lookUp(name)
	if err != nil {
		return dataframe.DataFrame{Err: err}, err
	}
	path, err := e.fetch(ctx)
	if err != nil {
		return dataframe.DataFrame{Err: err}, err
	}
	df, err := frame.Read(path)
	if err != nil || e.columns == nil {
		return df, err
	}
	columns := make([]series.Series, len(e.columns))
	for j, c := range e.columns {
		columns[j] = df.Col(c.from)
		columns[j].Name = c.to
	}
	return frame.New(columns...)
}

// Path returns the path of a dataset's file as its authors published it, for a
// reader of its own, such as that of job traces.
func Path(ctx context.Context, name string) (string, error) {
	if file, content := builtIn(name); file != "" {
		return store(file, content)
	}
	e, err := lookUp(name)
	if err != nil {
		return "", err
	}
	return e.fetch(ctx)
}

func builtIn(name string) (file string, content []byte) {
	for _, file := range []string{name + ".csv", name + ".txt"} {
		if content, err := own.ReadFile(file); err == nil {
			return file, content
		}
	}
	return "", nil
}

func lookUp(name string) (entry, error) {
	if i := slices.IndexFunc(catalogue, func(e entry) bool { return e.name == name }); i >= 0 {
		return catalogue[i], nil
	}
	return entry{}, fmt.Errorf("no dataset %q: the datasets are %s; read a file of your own with frame.Read",
		name, strings.Join(List().Col("name").Records(), ", "))
}

// List describes every dataset: its name, what it holds, whether it is "built
// in", "on disk" or "to download", its licence, who measured it, and its URL.
func List() dataframe.DataFrame {
	type row struct {
		Name    string `frame:"name"`
		About   string `frame:"about"`
		Status  string `frame:"status"`
		Licence string `frame:"licence"`
		Credit  string `frame:"credit"`
		URL     string `frame:"url"`
	}
	var rows []row
	files, _ := fs.Glob(own, "*") // fails only on a bad pattern
	for _, file := range files {
		name := strings.TrimSuffix(file, filepath.Ext(file))
		rows = append(rows, row{name, aboutOwn[name], "built in", "MIT", "gpusim", ""})
	}
	for _, e := range catalogue {
		status := "to download"
		if path, _ := e.local(); path != "" {
			status = "on disk"
		}
		rows = append(rows, row{e.name, e.about, status, e.licence, e.credit, e.url})
	}
	df, _ := frame.FromStructs(rows) // the type is fixed, and an error would be in df too
	return df
}
