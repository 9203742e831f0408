package eval

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gpusim/kernel/cell"
)

// export writes the cells run so far as a program. The target is a folder, or a
// file that ends in .go. It replaces only files that an earlier export wrote.
func (x *execution) export(argument string) error {
	argument = cmp.Or(argument, "export")
	file := x.path(argument)
	if !strings.HasSuffix(file, ".go") {
		file = filepath.Join(file, "main.go")
	}
	dir := filepath.Dir(file)
	source, err := x.notebook.Export()
	if err != nil {
		return err
	}
	if !isOurs(file) {
		return fmt.Errorf("%s exists and was not written by %%export; name another place, or remove it", file)
	}
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(file, source, 0o644)); err != nil {
		return err
	}
	module := filepath.Join(dir, "go.mod")
	_, err = os.Stat(module)
	_, libraryErr := os.Stat(filepath.Join(dir, "gpusim"))
	if !isOurs(module) || err != nil && libraryErr == nil {
		x.out.say("stdout", fmt.Sprintf("Wrote %s. Its folder's own go.mod must supply what it imports; for a complete module, export to a new folder.", argument))
		return nil
	}
	if err := x.workspace.ExportModule(dir, cell.ExportNotice); err != nil {
		return err
	}
	x.out.say("stdout", fmt.Sprintf("Wrote %s, with a go.mod and a copy of the library. Build it there with: go build %s", argument, filepath.Base(file)))
	return nil
}

func isOurs(path string) bool {
	content, err := os.ReadFile(path)
	return errors.Is(err, fs.ErrNotExist) || bytes.Contains(content, []byte(cell.ExportNotice))
}
