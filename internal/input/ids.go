package input

import (
	"errors"
	"io"
	"iter"

	"github.com/ooc/ooc/internal/edgeio"
)

// IDs yields the ids in a list of vertices, which is read as [Options.Vertices] are. path is a file,
// a directory, a glob, or "-" for stdin, and column may be empty. An error ends the sequence.
func IDs(path, column string, stdin io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var in Input
		defer in.Close()
		parts, err := in.add([]string{path}, part{vertices: true, spacesInIDs: true}, Options{IDColumn: column}, stdin)
		for _, p := range parts {
			if p.width > 1 && !p.description.Header && column == "" {
				err = edgeio.NewBadRow(p.Name, p.start.Lines+1, "the rows have several fields: put each id in quotes, or add a header that starts with id")
			}
		}
		if err == nil {
			err = in.eachBatch(func(batch *edgeio.Batch) bool {
				for i := range batch.Len() {
					if !yield(batch.ID(i), nil) {
						return false
					}
				}
				return true
			})
		}
		if err != nil {
			yield("", err)
		}
	}
}

// Pairs yields two columns of each row, in the file's order. Columns that are not given are found
// as a source and a target are. An error ends the sequence.
func Pairs(path, first, second string, stdin io.Reader) iter.Seq2[[2]string, error] {
	return func(yield func([2]string, error) bool) {
		in, err := Open([]string{path}, Options{SourceColumn: first, TargetColumn: second, NoWeights: true}, stdin)
		if err == nil {
			defer in.Close()
			err = in.eachBatch(func(batch *edgeio.Batch) bool {
				for i := range batch.Edges {
					if !yield([2]string{batch.ID(2 * i), batch.ID(2*i + 1)}, nil) {
						return false
					}
				}
				return true
			})
		}
		if err != nil {
			yield([2]string{}, err)
		}
	}
}

// ReadIDs returns the ids in a short list of vertices.
func ReadIDs(path string) (ids []string, err error) {
	for id, err := range IDs(path, "", nil) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func (in *Input) eachBatch(use func(*edgeio.Batch) bool) error {
	for _, p := range in.parts {
		if more, err := p.eachBatch(use); !more {
			return err
		}
	}
	return nil
}

func (p *part) eachBatch(use func(*edgeio.Batch) bool) (more bool, err error) {
	reader, err := p.open(edgeio.Place{})
	if err != nil {
		return false, err
	}
	defer reader.Close()
	var chunk edgeio.Chunk
	var batch edgeio.Batch
	for {
		if err := reader.Next(&chunk); errors.Is(err, io.EOF) {
			return true, nil
		} else if err != nil {
			return false, err
		}
		if err := chunk.Parse(&batch); err != nil {
			return false, err
		}
		if batch.Skipped > 0 {
			return false, batch.Bad[0]
		}
		if !use(&batch) {
			return false, nil
		}
	}
}
