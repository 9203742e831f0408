package grid

import (
	"errors"
	"fmt"

	"gpusim/simlib/internal/queue"
)

// A topology is a platform's graph. Its vertices are the nodes, in order, and
// then the switches.
type topology struct {
	links    []Link
	names    []string
	vertices map[string]int32
	steps    [][]step         // out of each vertex
	trees    map[int32][]step // from a root: for each vertex, the step that reaches it, reversed
}

// A step crosses a link.
type step struct {
	to, link int32
	backward bool // from the link's To to its From
}

func newTopology(p Platform) (*topology, error) {
	if len(p.Nodes) == 0 {
		return nil, errors.New("grid: the platform has no nodes")
	}
	t := &topology{links: p.Links, vertices: make(map[string]int32, len(p.Nodes)), trees: map[int32][]step{}}
	for i := range p.Nodes {
		n := &p.Nodes[i]
		if n.Name == "" {
			return nil, fmt.Errorf("grid: node %d has no Name", i)
		}
		if t.vertex(n.Name) != int32(i) {
			return nil, fmt.Errorf("grid: two nodes are named %q: give each its own name", n.Name)
		}
		if err := n.check(); err != nil {
			return nil, fmt.Errorf("grid: node %q: %w", n.Name, err)
		}
	}
	joined := make(map[[2]int32]bool, len(p.Links))
	for i, l := range p.Links {
		if err := l.check(); err != nil {
			return nil, fmt.Errorf("grid: link %q: %w", l.name(), err)
		}
		from, to := t.vertex(l.From), t.vertex(l.To)
		ends := [2]int32{min(from, to), max(from, to)}
		if joined[ends] {
			return nil, fmt.Errorf("grid: two links join %q and %q, and only one would be used: give one link their summed bandwidth", l.From, l.To)
		}
		joined[ends] = true
		t.steps[from] = append(t.steps[from], step{to, int32(i), false})
		t.steps[to] = append(t.steps[to], step{from, int32(i), true})
	}
	for v := len(p.Nodes); v < len(t.names); v++ {
		// A switch with one link is a misspelt name, unless it is that of a one-node Cluster.
		if s := t.steps[v]; len(s) == 1 && t.names[s[0].to] != t.names[v]+"/0" {
			return nil, fmt.Errorf("grid: link %q ends at %q, which is no node and has no other link: check the spelling", p.Links[s[0].link].name(), t.names[v])
		}
	}
	return t, nil
}

func (t *topology) vertex(name string) int32 {
	v, ok := t.vertices[name]
	if !ok {
		v = int32(len(t.names))
		t.vertices[name] = v
		t.names, t.steps = append(t.names, name), append(t.steps, nil)
	}
	return v
}

// path appends the links from one vertex to another to steps, in no set order.
func (t *topology) path(steps []step, from, to int32) ([]step, error) {
	root := from
	if from != to && len(t.steps[from]) == 1 {
		// All the nodes on one switch share that switch's tree.
		steps = append(steps, t.steps[from][0])
		root = t.steps[from][0].to
	}
	if root == to {
		return steps, nil
	}
	tree := t.tree(root)
	if tree[to].link < 0 {
		return nil, fmt.Errorf("%q is unreachable from %q: add a link", t.names[to], t.names[from])
	}
	for v := to; v != root; v = tree[v].to {
		steps = append(steps, tree[v])
	}
	return steps, nil
}

// tree finds the best paths from root by Dijkstra's method.
func (t *topology) tree(root int32) []step {
	if tree, ok := t.trees[root]; ok {
		return tree
	}
	// Counting a picosecond more for each link prefers fewer links at equal latency.
	const perLink = 1e-12
	tree := make([]step, len(t.names))
	distance := make([]float64, len(tree))
	items := make([]queue.Item[int32], len(tree))
	for v := range tree {
		tree[v].link, items[v].Value = -1, int32(v)
	}
	var front queue.Heap[int32]
	for front.Set(&items[root], 0); front.Len() > 0; {
		v, d := front.Min()
		front.Remove(&items[v])
		for _, s := range t.steps[v] {
			further := d + t.links[s.link].Latency + perLink
			if s.to != root && (tree[s.to].link < 0 || further < distance[s.to]) {
				tree[s.to], distance[s.to] = step{v, s.link, s.backward}, further
				front.Set(&items[s.to], further)
			}
		}
	}
	t.trees[root] = tree
	return tree
}
