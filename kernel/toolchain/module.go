package toolchain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

// notebookModule is the path of generated modules.
const notebookModule = "gpusim.notebook"

// A module is a generated go.mod and go.sum that require gpusim.
type module struct {
	*modfile.File
	sum []byte
}

// module returns a module that finds gpusim at libraryDir, and its dependencies
// at the versions that gpusim was built with.
func (l Library) module(libraryDir string) (*module, error) {
	content, err := fs.ReadFile(l.FS, "go.mod")
	if err != nil {
		return nil, err
	}
	m := &module{}
	if m.File, err = modfile.Parse("go.mod", content, nil); err != nil {
		return nil, err
	}
	for _, tool := range m.Tool {
		err = errors.Join(err, m.DropTool(tool.Path))
	}
	err = errors.Join(err, m.AddModuleStmt(notebookModule), m.replaceByFolder(Module, libraryDir))
	if err != nil {
		return nil, err
	}
	m.sum, err = fs.ReadFile(l.FS, "go.sum")
	return m, err
}

func (m *module) replaceByFolder(path, dir string) error {
	// A path that ends in /v2 needs a version to match.
	version := "v0.0.0"
	if major := filepath.Base(path); semver.IsValid(major) && semver.Major(major) == major {
		version = major + ".0.0"
	}
	return errors.Join(m.AddRequire(path, version), m.AddReplace(path, "", dir, ""))
}

func (m *module) write(dir string) error {
	m.Cleanup()
	content, err := m.Format()
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "go.mod"), content, 0o644),
		os.WriteFile(filepath.Join(dir, "go.sum"), m.sum, 0o644))
}

// A userModule is the go.mod that governs a notebook's folder.
type userModule struct {
	*modfile.File
	dir     string
	content string
}

// findUserModule looks in dir and above, as the go command does. It returns nil
// if there is none, or only gpusim's own or an exported one.
func findUserModule(dir string) (*userModule, error) {
	for ; ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, "go.mod")
		content, err := os.ReadFile(path)
		if err != nil && dir == filepath.Dir(dir) {
			return nil, nil
		} else if err != nil {
			continue
		}
		file, err := modfile.Parse(path, content, nil)
		if err != nil || file.Module != nil && (file.Module.Mod.Path == Module || file.Module.Mod.Path == notebookModule) {
			return nil, err
		}
		return &userModule{file, dir, string(content)}, nil
	}
}

// adopt gives m the user's module, with its requirements and replacements.
func (m *module) adopt(user *userModule) error {
	var err error
	if user.Module != nil {
		err = m.replaceByFolder(user.Module.Mod.Path, user.dir)
	}
	ours := map[string]string{}
	for _, r := range m.Require {
		ours[r.Mod.Path] = r.Mod.Version
	}
	for _, r := range user.Require {
		if r.Mod.Path != Module && semver.Compare(r.Mod.Version, ours[r.Mod.Path]) > 0 {
			err = errors.Join(err, m.AddRequire(r.Mod.Path, r.Mod.Version))
		}
	}
	for _, r := range user.Replace {
		target := r.New.Path
		if r.New.Version == "" && !filepath.IsAbs(target) {
			target = filepath.Join(user.dir, target)
		}
		if r.Old.Path != Module {
			err = errors.Join(err, m.AddReplace(r.Old.Path, r.Old.Version, target, r.New.Version))
		}
	}
	sum, _ := os.ReadFile(filepath.Join(user.dir, "go.sum")) // it is optional
	m.sum = append(m.sum, sum...)
	return err
}

// A clash is a module that the user's go.mod wants otherwise than it is loaded.
type clash struct {
	message string
	fatal   bool // false if the loaded version is later, and so meets the requirement
}

// clashes compares the user's module with the versions that are loaded, by module path.
func (user *userModule) clashes(loaded map[string]string) map[string]clash {
	found := map[string]clash{}
	if user == nil {
		return found
	}
	for _, r := range user.Require {
		have := loaded[r.Mod.Path]
		if order := semver.Compare(r.Mod.Version, have); have != "" && order != 0 && !r.Indirect && !user.replaces(r.Mod.Path) {
			found[r.Mod.Path] = clash{fmt.Sprintf("go.mod requires %s %s, but version %s is loaded", r.Mod.Path, r.Mod.Version, have), order > 0}
		}
	}
	return found
}

func (user *userModule) replaces(path string) bool {
	if user == nil {
		return false
	}
	for _, r := range user.Replace {
		if r.Old.Path == path {
			return true
		}
	}
	return user.Module != nil && user.Module.Mod.Path == path
}
