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
	return IDsSpelled(path, column, IDsAuto, stdin)
}

// IDsSpelled is [IDs] with a choice of what 2.0 means.
func IDsSpelled(path, column string, spelling IDSpelling, stdin io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		s := &sniffer{Options: Options{IDColumn: column, IDs: spelling}, stdin: stdin, list: &list{spacesInIDs: true, bare: true}}
		err := s.readList(path, func(batch *edgeio.Batch) error {
			for i := range batch.Len() {
				if !yield(batch.ID(i), nil) {
					return errEnough
				}
			}
			return nil
		})
		if err != nil {
			yield("", err)
		}
	}
}

// Pairs yields two columns of each row, in the file's order and as they stand. Columns that are not given
// are found as a source and a target are. An error ends the sequence.
func Pairs(path, first, second string, stdin io.Reader) iter.Seq2[[2]string, error] {
	return func(yield func([2]string, error) bool) {
		options := Options{SourceColumn: first, TargetColumn: second, NoWeights: true, Directed: true, SharedIDs: true, IDs: IDsText}
		s := &sniffer{Options: options, stdin: stdin}
		err := s.readList(path, func(batch *edgeio.Batch) error {
			for i := range batch.Edges {
				if !yield([2]string{batch.ID(2 * i), batch.ID(2*i + 1)}, nil) {
					return errEnough
				}
			}
			return nil
		})
		if err != nil {
			yield([2]string{}, err)
		}
	}
}

// readList reads the files that path names, and allows no bad row.
func (s *sniffer) readList(path string, use func(*edgeio.Batch) error) (err error) {
	var in Input
	defer in.Close()
	if in.vertices, err = in.list([]string{path}); err != nil {
		return err
	}
	if err := s.sniffAll(in.vertices); err != nil {
		return err
	}
	in.ids = s.idRules()
	for i := 0; i < len(in.vertices) && err == nil; i++ {
		f := &in.vertices[i]
		if c := f.plan.choice; s.list != nil && s.IDColumn == "" && c.Width > 1 && !c.Header {
			return edgeio.InvalidAt(f.name(), int64(f.lines)+1, "the rows have several fields: put each id in quotes, or add a header that starts with id")
		}
		err = in.eachBatch(f, edgeio.Place{}, func(batch *edgeio.Batch) error {
			if batch.Skipped > 0 {
				return batch.Bad[0]
			}
			return use(batch)
		})
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
