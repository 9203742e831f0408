package cell

import (
	"go/ast"
	"go/token"
)

// place decides which declarations are checked among the statements, and which
// at package level, where they may refer to each other in any order.
//
// A declaration joins the statements when the order of the cell matters to it:
// it uses a variable that a statement declares, its name is also declared by :=,
// or its name has an earlier meaning that the cell uses first, as in var x = x*2.
func (nb *Notebook) place(syn *syntax) {
	defined := map[string]bool{}
	for _, it := range syn.items {
		if it.isStatement() {
			for _, id := range it.declares() {
				defined[id.Name] = true
			}
		}
	}
	inBody, usedEarlier := map[string]bool{}, map[string]bool{}
	var placed []*item
	for _, it := range syn.items {
		if gen, ok := it.node.(*ast.GenDecl); ok {
			for name, inCall := range mentions(gen) {
				// Constants and types can use a variable only as in len(v).
				isVariable, found := inBody[name]
				it.inBody = it.inBody || found && (gen.Tok == token.VAR || inCall || !isVariable)
			}
		}
		if spec := it.valueSpec(); spec != nil && !syn.program {
			own := mentions(spec)
			for _, id := range spec.Names {
				_, self := own[id.Name]
				it.inBody = it.inBody || defined[id.Name] || nb.hasMeaning(id.Name) && (self || usedEarlier[id.Name])
			}
		}
		if it.inBody {
			for _, id := range it.declares() {
				inBody[id.Name] = it.isStatement() || it.valueSpec() != nil
			}
			for name := range mentions(it.node) {
				usedEarlier[name] = true
			}
		}
		placed = append(placed, singleVariables(it)...)
	}
	syn.items = placed
}

func (nb *Notebook) hasMeaning(name string) bool {
	return nb.names[name] != nil || nb.preloaded[name] != "" || name == contextName
}

// singleVariables splits var a, b = x, y at package level, where Go initialises
// a and b each in its own turn.
func singleVariables(it *item) []*item {
	spec := it.valueSpec()
	if spec == nil || it.inBody || len(spec.Values) < 2 || len(spec.Values) != len(spec.Names) {
		return []*item{it}
	}
	var items []*item
	for i := range spec.Names {
		one := &ast.ValueSpec{Doc: spec.Doc, Names: spec.Names[i : i+1], Type: spec.Type, Values: spec.Values[i : i+1]}
		items = append(items, &item{node: withSpec(it.node.(*ast.GenDecl), one)})
	}
	return items
}

// mentions returns the names that root may take from the scopes around it, and
// for each whether it occurs in a call.
func mentions(root ast.Node) map[string]bool {
	names := map[string]bool{}
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		id, ok := n.(*ast.Ident)
		if !ok || len(stack) > 0 && isDeclaredOrSelected(id, stack[len(stack)-1]) {
			return true
		}
		inCall := names[id.Name]
		for _, outer := range stack {
			_, call := outer.(*ast.CallExpr)
			inCall = inCall || call
		}
		names[id.Name] = inCall
		return true
	})
	return names
}

func isDeclaredOrSelected(id *ast.Ident, parent ast.Node) bool {
	var names []*ast.Ident
	switch p := parent.(type) {
	case *ast.SelectorExpr:
		return p.Sel == id
	case *ast.TypeSpec:
		return p.Name == id
	case *ast.Field:
		names = p.Names
	case *ast.ValueSpec:
		names = p.Names
	}
	for _, name := range names {
		if name == id {
			return true
		}
	}
	return false
}
