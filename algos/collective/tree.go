package collective

const noParent rank = -1

// tree gives each rank a parent and an ordered list of children.
type tree struct {
	nodes   []node
	members []rank // every child, with siblings together
}

type node struct {
	parent       rank
	first, count int32
}

func newTree(ranks int) *tree {
	t := &tree{nodes: make([]node, ranks), members: make([]rank, 0, ranks)}
	for r := range t.nodes {
		t.nodes[r].parent = noParent
	}
	return t
}

// link adds a child. One rank's children must be added one after another.
func (t *tree) link(parent, child rank) {
	p := &t.nodes[parent]
	if p.count == 0 {
		p.first = int32(len(t.members))
	}
	p.count++
	t.members = append(t.members, child)
	t.nodes[child].parent = parent
}

func (t *tree) parent(r rank) rank { return t.nodes[r].parent }

func (t *tree) children(r rank) []rank { return t.members[t.nodes[r].first:][:t.nodes[r].count] }

// shape names the children of vertex v in a tree of n vertices whose root is 0. Any beyond the last
// vertex are dropped.
type shape func(v, n int, child func(int))

// lay adds a shape of n vertices to the tree.
func (t *tree) lay(children shape, n int, rankAt func(v rank) rank) {
	var v int
	link := func(child int) {
		if child < n {
			t.link(rankAt(rank(v)), rankAt(rank(child)))
		}
	}
	for v = range n {
		children(v, n, link)
	}
}

// tree lays a shape over the ranks, counting from the root.
func (j *job) tree(children shape) *tree {
	t := newTree(j.Ranks)
	t.lay(children, j.Ranks, j.withRoot)
	return t
}

// star makes every other rank a child of the root, in order of rank.
func (j *job) star() *tree {
	t := newTree(j.Ranks)
	for r := range rank(j.Ranks) {
		if r != j.Root {
			t.link(j.Root, r)
		}
	}
	return t
}
