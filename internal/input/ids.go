package input

import (
	"errors"
	"io"

	"github.com/ooc/ooc/internal/edgeio"
)

// ReadIDs returns the ids in a short list of vertices, which is read as [Options.Vertices] are.
// Rows with several fields need a header, as they could else be ids with a separator in them.
func ReadIDs(input string) (ids []string, err error) {
	var in Input
	defer func() { err = errors.Join(err, in.Close()) }()
	parts, err := in.add([]string{input}, part{vertices: true, spacesInIDs: true}, Options{}, nil)
	if err != nil {
		return nil, err
	}
	for _, p := range parts {
		if p.width > 1 && !p.description.Header {
			return nil, edgeio.NewBadRow(p.Name, p.start.Lines+1, "the rows have several fields: put each id in quotes, or add a header that starts with id")
		}
		if ids, err = p.appendIDs(ids); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func (p *part) appendIDs(ids []string) ([]string, error) {
	reader, err := p.open(edgeio.Place{})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var chunk edgeio.Chunk
	var batch edgeio.Batch
	for {
		if err := reader.Next(&chunk); errors.Is(err, io.EOF) {
			return ids, nil
		} else if err != nil {
			return nil, err
		}
		if err := chunk.Parse(&batch); err != nil {
			return nil, err
		}
		if batch.Skipped > 0 {
			return nil, batch.Bad[0]
		}
		for i := range batch.Len() {
			ids = append(ids, batch.ID(i))
		}
	}
}
