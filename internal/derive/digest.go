package derive

import (
	"encoding/hex"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/raw"
)

// Digest identifies the child, by what is kept and how it is grouped, and not by how those were chosen.
// contents and layout identify the parent. It throws what Contraction.Groups does.
func (s *Spec) Digest(contents string, layout int) string {
	hash := xxh3.New()
	fmt.Fprintln(hash, contents, layout, s.Rule, s.OneWeight, s.Undirected && s.Graph.Directed)
	if s.MinWeight != nil {
		fmt.Fprintln(hash, "from", *s.MinWeight)
	}
	if s.Keep != nil {
		fmt.Fprintln(hash, "keep")
		_, _ = hash.Write(raw.Bytes(s.Keep.Dense)) // a hash cannot fail
	}
	if c := s.Contraction; c != nil {
		fmt.Fprintln(hash, "contract", c.ByRank, c.Combine, c.Simple)
		groups := make([]int64, s.Graph.Layout.Span())
		for shard := range s.Graph.Layout.Count() {
			lo, hi := s.Graph.Layout.Range(shard)
			c.Groups(lo, groups[:hi-lo])
			_, _ = hash.Write(raw.Bytes(groups[:hi-lo]))
		}
	}
	sum := hash.Sum128().Bytes()
	return hex.EncodeToString(sum[:])
}
