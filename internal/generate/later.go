package generate

import "iter"

// Later yields count more edges of an RMAT or Uniform graph, as it would go on after its own and skip others.
func (s Spec) Later(skip, count int64) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		m := newMaker(s)
		for number := range count {
			if !yield(m.edge(uint64(s.Count() + skip + number))) {
				return
			}
		}
	}
}
