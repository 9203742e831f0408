package cell

import (
	"go/ast"
	"go/types"
	"slices"
)

// order returns the unit's steps: its variable declarations, init functions,
// statements and main function, as they run.
//
// Statements run in the order written. Variables declared between two statements
// are initialised as a Go package's are: next is always the earliest that waits
// for no other. A variable that is needed before its place is brought forward.
func (u *Unit) order() []*item {
	g := u.references()
	var steps, pending, inits []*item
	var main *item
	done := map[*item]bool{}
	initialise := func(wanted []*item) {
		for _, it := range wanted {
			wanted = append(wanted, g.variables(it)...)
		}
		steps = append(steps, g.initOrder(wanted, done)...)
	}
	for _, it := range u.items {
		if fn, ok := it.node.(*ast.FuncDecl); ok && fn.Recv == nil && u.carried[it] == nil {
			if fn.Name.Name == "init" {
				inits = append(inits, it)
			} else if fn.Name.Name == "main" && fn.Type.Params.NumFields()+fn.Type.Results.NumFields() == 0 {
				main = it
			}
		}
	}
	for _, it := range u.items {
		switch {
		case it.isStatement() || it.inBody && it.valueSpec() != nil:
			for _, init := range inits {
				pending = append(pending, g.variables(init)...)
			}
			initialise(append(pending, g.variables(it)...))
			steps = append(append(steps, inits...), it)
			pending, inits, main = nil, nil, nil
		case it.valueSpec() != nil:
			pending = append(pending, it)
		}
	}
	initialise(pending)
	steps = append(steps, inits...)
	if main != nil {
		steps = append(steps, main)
	}
	return steps
}

// A referenceGraph tells which of a unit's package-level variables an item needs.
type referenceGraph struct {
	direct map[*item][]*item
	needs  map[*item][]*item
}

func (u *Unit) references() *referenceGraph {
	owner := map[types.Object]*item{}
	for _, it := range u.items {
		if fn, ok := it.node.(*ast.FuncDecl); ok {
			owner[u.info.Defs[fn.Name]] = it
		} else if it.valueSpec() != nil && !it.inBody {
			for _, id := range it.declares() {
				owner[u.info.Defs[id]] = it
			}
		}
	}
	g := &referenceGraph{map[*item][]*item{}, map[*item][]*item{}}
	for _, it := range u.items {
		ast.Inspect(it.node, func(n ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok {
				obj := u.info.Uses[id]
				if fn, ok := obj.(*types.Func); ok {
					obj = fn.Origin()
				}
				if obj != nil && owner[obj] != nil {
					g.direct[it] = append(g.direct[it], owner[obj])
				}
			}
			_, literal := n.(*ast.FuncLit)
			return !literal || !it.inBody
		})
	}
	return g
}

// variables returns the variables that it refers to, directly or through others.
func (g *referenceGraph) variables(it *item) []*item {
	if needs, ok := g.needs[it]; ok {
		return needs
	}
	var needs []*item
	seen := map[*item]bool{it: true}
	for queue := []*item{it}; len(queue) > 0; queue = queue[1:] {
		for _, next := range g.direct[queue[0]] {
			if !seen[next] {
				seen[next] = true
				queue = append(queue, next)
				if next.valueSpec() != nil {
					needs = append(needs, next)
				}
			}
		}
	}
	g.needs[it] = needs
	return needs
}

// initOrder sorts those of vars that are not done, and marks them done.
func (g *referenceGraph) initOrder(vars []*item, done map[*item]bool) []*item {
	vars = slices.DeleteFunc(slices.Clone(vars), func(it *item) bool { return done[it] })
	slices.SortFunc(vars, func(a, b *item) int { return int(a.node.Pos() - b.node.Pos()) })
	vars = slices.Compact(vars)
	var order []*item
	for len(vars) > 0 {
		i := slices.IndexFunc(vars, func(it *item) bool {
			return !slices.ContainsFunc(g.variables(it), func(needed *item) bool { return !done[needed] })
		})
		i = max(i, 0) // a cycle through functions, which cells allow
		done[vars[i]] = true
		order = append(order, vars[i])
		vars = slices.Delete(vars, i, i+1)
	}
	return order
}
