package input

import (
	"errors"
	"io"

	"github.com/ooc/ooc/internal/edgeio"
)

// errEnough ends eachBatch early.
var errEnough = errors.New("enough")

// eachBatch reads a file on one goroutine, until use gives an error.
func (in *Input) eachBatch(f *file, from edgeio.Place, use func(*edgeio.Batch) error) error {
	reader, err := in.open(f, from)
	if err != nil {
		return err
	}
	return eachChunk(reader, func(_ *edgeio.Chunk, batch *edgeio.Batch) error { return use(batch) })
}

// eachChunk parses what a reader cuts, until use gives an error, and closes the reader.
func eachChunk(reader edgeio.Reader, use func(*edgeio.Chunk, *edgeio.Batch) error) error {
	defer reader.Close()
	var chunk edgeio.Chunk
	var batch edgeio.Batch
	for {
		if err := reader.Next(&chunk); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := chunk.Parse(&batch); err != nil {
			return err
		}
		if err := use(&chunk, &batch); err != nil {
			return err
		}
	}
}

// Preview returns the first n edges. It fails on more bad rows than are allowed among those that it
// reads, and uses up a part that can be read only once.
func (in *Input) Preview(n int) (edges []edgeio.Edge, err error) {
	badRowsLeft := in.shape.MaxBadRows
	take := func(batch *edgeio.Batch) error {
		badRowsLeft -= batch.Skipped
		if badRowsLeft < 0 {
			return batch.Bad[0]
		}
		for i := range min(batch.Edges, n-len(edges)) {
			edge := edgeio.Edge{Source: batch.ID(2 * i), Target: batch.ID(2*i + 1)}
			if len(batch.Weights) > 0 {
				edge.Weight = batch.Weights[i]
			}
			edges = append(edges, edge)
		}
		if len(edges) == n {
			return errEnough
		}
		return nil
	}
	for i := 0; i < len(in.edges) && len(edges) < n; i++ {
		f := &in.edges[i]
		from := f.start()
		from.Declared = f.plan.size.Vertices(f.plan.choice.Bipartite) // which a preview does not show
		if err := in.eachBatch(f, from, take); err != nil && !errors.Is(err, errEnough) {
			return nil, err
		}
	}
	return edges, nil
}
