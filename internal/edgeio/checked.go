package edgeio

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/ooc/ooc/internal/fault"
)

var (
	// ErrLongID refuses an id or a label of more than MaxIDBytes.
	ErrLongID   = fault.Invalid("an id or label exceeds the limit of %d bytes", MaxIDBytes)
	errNoID     = errors.New("the id is empty or null")
	errNoSource = errors.New("the source is empty or null")
	errNoTarget = errors.New("the target is empty or null")
	errNoSide   = fmt.Errorf("in a bipartite graph, the id of a listed vertex must start with %q or %q", SourcePrefix, TargetPrefix)
)

// The prefixes of the ids of a bipartite graph.
const (
	SourcePrefix = "source:"
	TargetPrefix = "target:"
)

// AddEnds is AddEdge for ids that have not been checked.
func (b *Batch) AddEnds(source, target []byte, bipartite bool) error {
	longest := max(len(source), len(target))
	switch {
	case len(source) == 0:
		return errNoSource
	case len(target) == 0:
		return errNoTarget
	case longest > MaxIDBytes, bipartite && longest+len(SourcePrefix) > MaxIDBytes:
		return ErrLongID
	case bipartite:
		b.AddPrefixed(SourcePrefix, source)
		b.AddPrefixed(TargetPrefix, target)
		b.Edges++
	default:
		b.AddEdge(source, target)
	}
	return nil
}

// AddPrefixed adds one id of a bipartite graph.
func (b *Batch) AddPrefixed(prefix string, id []byte) {
	b.Text.Bytes = append(b.Text.Bytes, prefix...)
	b.Text.Append(id)
}

// AddListed is AddVertex for a row of a table of vertices.
func (b *Batch) AddListed(id, label []byte, labelled, bipartite bool) error {
	switch {
	case len(id) == 0:
		return errNoID
	case max(len(id), len(label)) > MaxIDBytes:
		return ErrLongID
	case bipartite && !bytes.HasPrefix(id, []byte(SourcePrefix)) && !bytes.HasPrefix(id, []byte(TargetPrefix)):
		return errNoSide
	}
	b.AddVertex(id)
	b.Listed = true
	if labelled {
		b.Labels.Append(label)
	}
	return nil
}
