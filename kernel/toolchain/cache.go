package toolchain

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// cacheFormat changes whenever a cache's layout or build flags do.
const cacheFormat = 1

// keptCaches is how many unused caches are kept, for those who switch between releases.
const keptCaches = 2

// A Cache holds the library and the runner, compiled by one Go installation.
type Cache struct {
	Go      *Go
	Library Library
	Dir     string

	packages packageSet
	inUse    *flock.Flock
}

// Progress is told how a cold build is going, in a short line of text.
type Progress func(status string)

// Open returns the cache for this library and Go installation, and builds it if
// need be. Processes may do so at the same time, and may be killed at any point.
func Open(ctx context.Context, library Library, progress Progress) (*Cache, error) {
	c, err := Find(ctx, library)
	if err != nil {
		return nil, err
	}
	// The shared lock keeps prune away for as long as the cache is open.
	c.inUse = flock.New(c.Dir + ".use")
	if _, err := c.inUse.TryRLockContext(ctx, lockPeriod); err != nil {
		return nil, err
	}
	if !c.Warm() {
		if err := c.buildOnce(ctx, progress); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	_ = os.Chtimes(c.Dir, time.Time{}, time.Now()) // only the order of pruning depends on it
	return c, nil
}

const lockPeriod = 50 * time.Millisecond

// Find locates the cache without opening or building it.
func Find(ctx context.Context, library Library) (*Cache, error) {
	g, err := FindGo(ctx)
	if err != nil {
		return nil, err
	}
	root, err := Root()
	if err != nil {
		return nil, err
	}
	sum, err := library.hash()
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(fmt.Append(sum, cacheFormat, *g, library.Preloaded()))
	return &Cache{Go: g, Library: library, Dir: filepath.Join(root, fmt.Sprintf("%x", key[:8]))}, nil
}

// Close lets other processes remove the cache once it is out of date.
func (c *Cache) Close() error { return c.inUse.Close() }

// Runner returns the path of the runner program.
func (c *Cache) Runner() string { return filepath.Join(c.Dir, "runner") }

func (c *Cache) manifest() string   { return filepath.Join(c.Dir, "packages.json") }
func (c *Cache) libraryDir() string { return filepath.Join(c.Dir, Module) }

// Warm reports whether the cache is built and whole. The manifest is written
// last, so a build that was cut short has none.
func (c *Cache) Warm() bool {
	content, err := os.ReadFile(c.manifest())
	if err != nil || json.Unmarshal(content, &c.packages) != nil {
		return false
	}
	for _, p := range c.packages {
		if _, err := os.Stat(p.Export); err != nil && p.Export != "" {
			return false
		}
	}
	_, err = os.Stat(c.Runner())
	return err == nil
}

func (c *Cache) buildOnce(ctx context.Context, progress Progress) error {
	lock := flock.New(c.Dir + ".build")
	defer lock.Close()
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		progress("waiting for another gpusim that is compiling the library")
		if _, err := lock.TryLockContext(ctx, lockPeriod); err != nil {
			return err
		}
	}
	if c.Warm() {
		return nil
	}
	if err := c.build(ctx, progress); err != nil {
		return fmt.Errorf("building gpusim's library: %w", err)
	}
	prune(filepath.Dir(c.Dir))
	return nil
}

func (c *Cache) build(ctx context.Context, progress Progress) error {
	progress("preparing the library; this happens once, and takes a minute or two")
	module, archives := filepath.Join(c.Dir, "module"), filepath.Join(c.Dir, "archives")
	// Notebooks' modules must match this one, or the same source would get other build IDs.
	m, err := c.Library.module(c.libraryDir())
	if err != nil {
		return err
	}
	err = errors.Join(os.RemoveAll(c.manifest()), os.MkdirAll(archives, 0o700), c.Library.Extract(c.libraryDir()), m.write(module))
	if err != nil {
		return err
	}
	preloaded := slices.Sorted(maps.Values(c.Library.Preloaded()))
	count := 0
	c.packages, err = c.Go.list(ctx, module, append(preloaded, runnerPath), func(line string) {
		if download, ok := strings.CutPrefix(line, "go: "); ok {
			progress(download)
			return
		}
		count++
		progress(fmt.Sprintf("compiling the library: %d packages so far", count))
	})
	if err != nil {
		return err
	}
	for i, path := range c.packages.paths() {
		if p := c.packages[path]; p.Export != "" {
			archive := filepath.Join(archives, fmt.Sprint(i, ".a"))
			if err := copyFile(p.Export, archive); err != nil {
				return err
			}
			p.Export, p.Deps = archive, nil
		}
	}
	progress("linking the runner")
	if err := c.linkRunner(ctx, preloaded); err != nil {
		return err
	}
	manifest, err := json.Marshal(c.packages)
	if err != nil {
		return err
	}
	return writeIfChanged(c.manifest(), manifest)
}

const runnerPath = Module + "/kernel/runner"

// linkRunner builds the runner from the very archives that cells are linked
// against. A plain executable crashes on loading them; it must be a PIE.
func (c *Cache) linkRunner(ctx context.Context, preloaded []string) error {
	source := fmt.Sprintf("package main\nimport %q\n", runnerPath)
	for _, path := range preloaded {
		source += fmt.Sprintf("import _ %q\n", path)
	}
	source += "func main() { runner.Main() }\n"
	base := c.Runner()
	err := errors.Join(os.WriteFile(base+".go", []byte(source), 0o600), c.packages.writeConfig(base+".cfg", c.packages.paths()))
	if err != nil {
		return err
	}
	if err := c.Go.tool(ctx, "compile", "-p", "main", "-dynlink", "-importcfg", base+".cfg", "-pack", "-o", base+".a", base+".go"); err != nil {
		return err
	}
	return c.Go.tool(ctx, "link", "-buildmode=pie", "-linkmode=external", "-w", "-extld", c.Go.CC, "-importcfg", base+".cfg", "-o", base, base+".a")
}

// prune removes the caches that are not open, apart from the latest few. It is
// housekeeping, so errors are ignored.
func prune(root string) {
	entries, _ := os.ReadDir(root)
	used := map[string]time.Time{}
	for _, e := range entries {
		if info, err := e.Info(); err == nil && e.IsDir() {
			used[filepath.Join(root, e.Name())] = info.ModTime()
		}
	}
	unused := 0
	for _, dir := range slices.SortedFunc(maps.Keys(used), func(a, b string) int { return used[b].Compare(used[a]) }) {
		lock := flock.New(dir + ".use")
		if locked, _ := lock.TryLock(); locked {
			if unused++; unused > keptCaches {
				_ = os.RemoveAll(dir)
			}
		}
		_ = lock.Close()
	}
}
