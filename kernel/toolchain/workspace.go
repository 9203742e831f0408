package toolchain

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"

	"gpusim/kernel/cell"
	"gpusim/kernel/toolchain/object"
)

// A Workspace builds the cells for one runner process, and knows which packages
// that process holds.
type Workspace struct {
	Dir  string // scratch files
	Fset *token.FileSet

	cache       *Cache
	notebookDir string
	files       int

	packages packageSet
	loaded   map[string]bool

	types      map[string]*types.Package
	imported   map[string]bool // read from their own archives, and so whole
	standard   []string
	userModule string // the go.mod that the user has been told about
}

// NewWorkspace returns a workspace for a notebook in the given folder.
func (c *Cache) NewWorkspace(notebookDir string) (*Workspace, error) {
	// Not in the temporary folder, where loading code is often forbidden.
	dir, err := os.MkdirTemp(c.Dir, "notebook-")
	if err != nil {
		return nil, err
	}
	w := &Workspace{
		Dir: dir, Fset: token.NewFileSet(), cache: c, notebookDir: notebookDir,
		packages: maps.Clone(c.packages), loaded: map[string]bool{},
		types: map[string]*types.Package{}, imported: map[string]bool{},
	}
	for path := range c.packages {
		w.loaded[path] = true
	}
	return w, nil
}

// Close removes the scratch files.
func (w *Workspace) Close() error { return os.RemoveAll(w.Dir) }

func (w *Workspace) newFile(extension string) string {
	w.files++
	return filepath.Join(w.Dir, fmt.Sprint(w.files, extension))
}

// Build compiles and links a cell. It returns the plugins that the runner must
// now open, in order, and that can then be deleted. A complaint of the compiler
// is a [*ToolError].
func (w *Workspace) Build(ctx context.Context, p cell.Package) ([]string, error) {
	base := w.newFile("")
	source, config, archive, plugin := base+".go", base+".cfg", base+".a", base+".so"
	defer os.Remove(source)
	defer os.Remove(config)
	if err := errors.Join(os.WriteFile(source, []byte(p.Source), 0o600), w.packages.writeConfig(config, p.Imports)); err != nil {
		return nil, err
	}
	err := w.cache.Go.tool(ctx, "compile", "-p", p.Path, "-lang", languageVersion, "-dynlink", "-dwarf=false",
		"-importcfg", config, "-pack", "-o", archive, source)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(archive)
	if err != nil {
		return nil, err
	}
	obj, err := object.Parse(content)
	if err != nil {
		return nil, err
	}
	obj.RestoreNames(cell.Marker, cell.PathPrefix)
	obj.SkipVariableInit()
	if err := errors.Join(os.WriteFile(archive, obj.Archive(), 0o600), w.packages.writeConfig(config, w.packages.paths())); err != nil {
		return nil, err
	}
	err = w.cache.Go.tool(ctx, "link", "-buildmode=plugin", "-pluginpath", p.Path, "-s", "-w", "-extld", w.cache.Go.CC,
		"-importcfg", config, "-o", plugin, archive)
	if err != nil {
		return nil, err
	}
	w.packages[p.Path] = &compiled{ImportPath: p.Path, Export: archive}
	for _, path := range append(p.Imports, p.Path) {
		w.loaded[path] = true
		for _, dep := range w.packages[path].Deps {
			w.loaded[dep] = true
		}
	}
	return []string{plugin}, nil
}
