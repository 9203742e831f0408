package cell

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// ExportNotice marks the files that an export writes, and may write again.
const ExportNotice = "// Exported from a gpusim notebook."

// Record adds a call of the package os, made by a magic, to what Export writes.
func (nb *Notebook) Record(call string) {
	nb.effects[len(nb.history)] = append(nb.effects[len(nb.history)], call)
}

// Export returns a Go program that does what the cells have done, in the order
// in which they ran. A cell that failed is there up to the statement that did.
func (nb *Notebook) Export() ([]byte, error) {
	n := newProgramNaming(nb)
	var body, calls strings.Builder
	for i := range len(nb.history) + 1 {
		for _, call := range nb.effects[i] {
			fmt.Fprintf(&calls, "%s(%s%s)\n", n.support("Check"), n.importName("os", "os"), strings.TrimPrefix(call, "os"))
		}
		if i == len(nb.history) {
			break
		}
		u := nb.history[i]
		declarations, statements, err := u.export(n)
		if err != nil {
			return nil, err
		}
		if declarations+statements != "" {
			fmt.Fprintf(&body, "// In[%d]\n\n%s\n", u.span.Count, declarations)
		}
		if statements != "" {
			name := n.fresh("cell" + strconv.Itoa(u.span.Count))
			fmt.Fprintf(&body, "func %s() {\n%s}\n\n", name, statements)
			fmt.Fprintf(&calls, "%s()\n", name)
		}
	}
	code := fmt.Sprintf("func main() {\n%s}\n\n%s", &calls, &body)
	code += n.supportCode()
	source := ExportNotice + "\npackage main\n\n" + n.importDeclaration(code) + code
	formatted, err := format.Source([]byte(source))
	if err != nil {
		return nil, fmt.Errorf("gpusim has a fault: the exported program does not parse: %w", err)
	}
	return formatted, nil
}

func (u *Unit) export(n *programNaming) (declarations, statements string, err error) {
	for _, spec := range u.syntax.imports {
		if spec.Name != nil && spec.Name.Name == "_" {
			n.blank[importPath(spec)] = true
		}
	}
	g := newGenerator(u, n, false)
	g.rename()
	declarations = g.declarations()
	for _, b := range g.inferred {
		if _, _, rhs := b.item.operands(); slices.ContainsFunc(rhs, func(x ast.Expr) bool { return u.callsOut(x) || u.readsVariables(x) }) {
			return "", "", Errors{u.nb.errorAt(b.obj.Pos(), fmt.Sprintf(
				"cannot export %s: a program cannot name its type, %s. Declare it with an interface type, or inside braces", b.obj.Name(), u.nb.TypeString(b.obj.Type())))}
		}
	}
	variables, assignments := g.functionVariables(func(s *slot) bool { return n.redefined[s] })
	statements = assignments
	for i, it := range u.steps {
		switch {
		case u.mode == Benchmark && it.inBody:
		case u.succeeded || i < u.reached-1:
			statements += joinLines(g.step(it), g.errorCheck(it))
		case i == u.reached-1: // if its error stopped the cell, the notebook still went on
			statements += joinLines(g.step(it))
		case i == u.reached:
			statements += "// The rest of this cell did not run.\n"
		}
	}
	return declarations + variables, statements, nil
}

func joinLines(lines ...string) (text string) {
	for _, line := range lines {
		if line != "" {
			text += line + "\n"
		}
	}
	return text
}

func (u *Unit) readsVariables(x ast.Expr) (reads bool) {
	u.objects(x, func(_ *ast.Ident, obj types.Object) {
		b := u.nb.bindingOf(obj)
		reads = reads || b != nil && b.isVariable()
	})
	return reads
}
