package datasets

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-gota/gota/dataframe"

	"gpusim/internal/testenv"
	"gpusim/simlib/frame"
)

const synthetic = "Size,Latency\n1,0.5\n2,1.25\n"

// serve makes the catalogue one synthetic dataset on a local server, with an
// empty cache.
func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("GPUSIM_DATA", "")
	old := catalogue
	t.Cleanup(func() { catalogue = old })
	catalogue = []entry{{
		name: "synthetic", file: "synthetic.csv", url: server.URL + "/raw.csv",
		sha256: fmt.Sprintf("%x", sha256.Sum256([]byte(synthetic))), bytes: int64(len(synthetic)),
		columns: []rename{{"Size", "n"}, {"Latency", "time_ms"}},
	}}
	return server
}

func wantSynthetic(t *testing.T) {
	t.Helper()
	df, err := Load(t.Context(), "synthetic")
	if times, _ := frame.Floats(df, "time_ms"); err != nil || !slices.Equal(times, []float64{0.5, 1.25}) {
		t.Fatal(times, err)
	}
}

func TestDownloadsOnceAndMendsTheCache(t *testing.T) {
	var requests atomic.Int32
	serve(t, func(w http.ResponseWriter, _ *http.Request) { requests.Add(1); fmt.Fprint(w, synthetic) })
	wantSynthetic(t)
	path, err := Path(t.Context(), "synthetic")
	if err != nil || requests.Load() != 1 || !slices.Contains(List().Col("status").Records(), "on disk") {
		t.Fatal(requests.Load(), err)
	}
	if err := os.WriteFile(path, []byte(synthetic[:20]), 0o600); err != nil {
		t.Fatal(err)
	}
	if wantSynthetic(t); requests.Load() != 2 {
		t.Error(requests.Load(), "requests")
	}
}

func TestUnavailable(t *testing.T) {
	defer func(old time.Duration) { patience = old }(patience)
	for want, handler := range map[string]http.HandlerFunc{
		"404":       http.NotFound,
		"SHA-256":   func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, synthetic+"3,9\n") },
		"no answer": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"refused":   nil,
	} {
		t.Run(want, func(t *testing.T) {
			server := serve(t, handler)
			if patience = time.Minute; want == "no answer" {
				patience = 50 * time.Millisecond
			} else if handler == nil {
				server.Close()
			}
			_, err := Load(t.Context(), "synthetic")
			for _, part := range []string{want, server.URL + "/raw.csv", "synthetic.csv", "GPUSIM_DATA"} {
				if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), part) {
					t.Errorf("no %q in %v", part, err)
				}
			}
			if path, _ := catalogue[0].local(); path != "" {
				t.Error("cached", path)
			}
		})
	}
}

func TestCancelIsNotUnavailable(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	serve(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	if _, err := Load(ctx, "synthetic"); !errors.Is(err, context.Canceled) || errors.Is(err, ErrUnavailable) {
		t.Error(err)
	}
}

func TestDataFolder(t *testing.T) {
	serve(t, func(http.ResponseWriter, *http.Request) { t.Error("downloaded") })
	t.Setenv("GPUSIM_DATA", t.TempDir())
	put := func(content string) {
		if err := os.WriteFile(filepath.Join(os.Getenv("GPUSIM_DATA"), "synthetic.csv"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	put(synthetic)
	wantSynthetic(t)
	put(strings.Replace(synthetic, "1.25", "1.26", 1))
	if _, err := Load(t.Context(), "synthetic"); err == nil || errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "SHA-256") {
		t.Error(err)
	}
	if _, err := Load(t.Context(), "../synthetic"); err == nil || !strings.Contains(err.Error(), "cpu-matmul, ") {
		t.Error(err)
	}
}

func sortedRows(t *testing.T, df dataframe.DataFrame) []string {
	rows := make([]string, df.Nrow())
	for _, name := range df.Names() {
		cells, err := frame.Strings(df, name)
		if err != nil {
			t.Fatal(err)
		}
		for i, cell := range cells {
			rows[i] += name + "=" + cell + " "
		}
	}
	return slices.Sorted(slices.Values(rows))
}

func TestCatalogueMatchesTidyCopies(t *testing.T) {
	t.Setenv("GPUSIM_DATA", testenv.Shared(t, "data/mirror"))
	for _, e := range catalogue {
		if path, err := e.local(); path == "" {
			t.Fatal(e.name, "is not in the mirror", err)
		}
		if e.columns == nil {
			continue
		}
		got, err := Load(t.Context(), e.name)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := frame.Read(testenv.Shared(t, "data/tidy/"+e.name+".csv"))
		if !slices.Equal(sortedRows(t, got), sortedRows(t, want)) {
			t.Errorf("%s:\n%v\nwant\n%v", e.name, got, want)
		}
	}
}

func ExampleLoad() {
	runs, err := Load(context.Background(), "cpu-matmul")
	fmt.Println(runs.Names(), err)
	// Output: [n block repeat time_s] <nil>
}
