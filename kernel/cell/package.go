package cell

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Marker starts every name that generated code adds or changes. It is a capital
// letter, so it exports the lowercase names that later cells need. It sorts after
// the capitals in common use, which keeps renamed methods last in method tables.
const Marker = "Ꝡ"

// PathPrefix starts the import path of every cell's package.
const PathPrefix = "gpusim.cell/"

// HookPath is the package that generated code calls into.
const HookPath = "gpusim/kernel/runner/hook"

// A digit after the marker keeps added names apart from the user's.
const (
	latePrefix   = Marker + "0" // the variable through which a function is called
	importPrefix = Marker + "1"
	ownPrefix    = Marker + "2"
	copyPrefix   = Marker + "3" // a loop's copy of a notebook variable
	ownerPrefix  = Marker + "4" // the variable that says which unit declared a function last
)

var mangled = regexp.MustCompile(importPrefix + `\d+_\.|` + regexp.QuoteMeta(PathPrefix) + `c\d+\.|` + Marker + `\d?`)

// Demangle restores the user's names in a message from the compiler or the runtime.
func Demangle(text string) string { return mangled.ReplaceAllString(text, "") }

// EntryName is the demangled name of the function that holds a cell's statements.
const EntryName = "cell"

// A Package is the Go source that a unit compiles as.
type Package struct {
	Path    string
	Source  string
	Imports []string
}

func (u *Unit) path() string { return PathPrefix + "c" + strconv.Itoa(u.id) }

// Package generates the unit's package. Its variables' initialisers only serve
// to give them types and must not be run; its init function registers the cell.
func (u *Unit) Package() Package {
	names := &packageNaming{unit: u, aliases: map[string]string{}, builtins: map[string]bool{}}
	g := newGenerator(u, names, true)
	g.instrument()
	g.rename()
	body := g.declarations() + g.entry()
	for _, name := range slices.Sorted(maps.Keys(names.builtins)) {
		body += fmt.Sprintf("type %s%s = %[2]s\n", Marker, name)
	}
	for _, pkg := range u.packages {
		names.pkg(pkg)
	}
	// The compiler inlines methods only from packages that are imported directly.
	for _, obj := range u.info.Uses {
		if fn, ok := obj.(*types.Func); ok && fn.Pkg() != nil && fn.Pkg() != predeclared && fn.Pkg() != u.pkg {
			names.pkg(fn.Pkg())
		}
	}
	p := Package{Path: u.path(), Imports: slices.Sorted(maps.Keys(names.aliases))}
	p.Source = "package " + Marker + "main\n"
	for _, path := range p.Imports {
		alias := names.aliases[path]
		if !strings.Contains(body, alias) {
			alias = "_"
		}
		p.Source += fmt.Sprintf("import %s %q\n", alias, path)
	}
	p.Source += body
	return p
}

// entry returns the function that runs the unit, and the code that registers it.
func (g *generator) entry() string {
	variables, assignments := g.functionVariables(func(*slot) bool { return true })
	for _, it := range g.items {
		if b := g.lateFunction(it); b != nil {
			if b.slot.unit == g.Unit {
				variables += "var " + g.ownerOf(b.slot) + " int\n"
			}
			assignments += fmt.Sprintf("%s = %d\n", g.ownerOf(b.slot), g.id)
		}
	}
	run := ""
	if g.mode == Benchmark {
		run = g.benchmark()
	} else {
		for i, it := range g.steps {
			run += fmt.Sprintf("%s\n%s(%d)\n%s\n", g.step(it), g.names.support("Step"), i+1, g.errorCheck(it))
		}
	}
	entry := ownPrefix + EntryName
	assignments += g.expose()
	return fmt.Sprintf("%sfunc %s() {\n%s}\nfunc init() {\n%s%s(%s)\n}\n",
		variables, entry, run, assignments, g.names.support("Register"), entry)
}

// benchmark returns a statement that times the unit's statements.
func (g *generator) benchmark() string {
	var setUp, loop string
	for _, it := range g.items {
		gen, _ := it.node.(*ast.GenDecl)
		stmt, _ := it.node.(*ast.ExprStmt)
		switch {
		case !it.inBody && it.valueSpec() != nil:
			setUp += g.step(it) + "\n"
		case !it.inBody:
		case gen != nil && gen.Tok != token.CONST:
			loop += gen.Tok.String() + " " + g.render(gen) + "\n"
		case stmt != nil && stmt.X == g.result() && g.isSingleValue(stmt.X):
			loop += g.names.support("Keep") + "(" + g.render(stmt) + ")\n"
		default:
			loop += g.render(it.node) + "\n"
		}
	}
	return fmt.Sprintf("%s%s(func(%sn int) { for range %[3]sn { %s\n%s} })\n", setUp, g.names.support("Timeit"), ownPrefix, g.poll(), loop)
}

func (u *Unit) isSingleValue(x ast.Expr) bool {
	_, tuple := u.info.TypeOf(x).(*types.Tuple)
	return !tuple && !u.info.Types[x].IsNil()
}

// packageNaming names things for a unit that is compiled as a package of its own.
type packageNaming struct {
	unit     *Unit
	aliases  map[string]string // by import path
	builtins map[string]bool   // the predeclared types that are embedded
}

func (n *packageNaming) alias(path string) string {
	if n.aliases[path] == "" {
		n.aliases[path] = importPrefix + strconv.Itoa(len(n.aliases)) + "_"
	}
	return n.aliases[path]
}

func (n *packageNaming) pkg(p *types.Package) string {
	if u := n.unit.nb.units[p]; u != nil {
		return n.alias(u.path())
	}
	return n.alias(p.Path())
}

// canImport allows internal packages: only the go command guards them.
func (n *packageNaming) canImport(*types.Package) bool { return true }

func (n *packageNaming) slot(s *slot) string {
	name := exported(s.name)
	if s.late {
		name = latePrefix + s.name
	}
	if s.unit == n.unit {
		return name
	}
	return n.alias(s.unit.path()) + "." + name
}

func (n *packageNaming) function(b *binding) string     { return exported(b.slot.name) }
func (n *packageNaming) member(obj types.Object) string { return exported(obj.Name()) }
func (n *packageNaming) support(name string) string     { return n.alias(HookPath) + "." + name }

// embeddedBuiltin embeds through an alias, which gives the field an exported name.
func (n *packageNaming) embeddedBuiltin(name string) string {
	n.builtins[name] = true
	return Marker + name
}

func exported(name string) string {
	if token.IsExported(name) {
		return name
	}
	return Marker + name
}
