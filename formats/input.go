package formats

import (
	"errors"
	"io"
)

// An Input is a set of files whose layout is settled. It is a Source.
type Input struct{}

// Open expands inputs, looks at the start of each file, and refuses what is ambiguous or disagrees.
func Open(inputs []string, options Options, stdin io.Reader) (*Input, error) {
	return nil, errors.ErrUnsupported
}

// Shape implements Source.
func (in *Input) Shape() Shape { return Shape{} }

// Parts implements Source. The files of edges come first, then those of vertices.
func (in *Input) Parts() []Part { return nil }

// Open implements Source.
func (in *Input) Open(part int, from Place) (Reader, error) { return nil, errors.ErrUnsupported }

// Description says what was detected.
func (in *Input) Description() Description { return Description{} }

// String is the description in one line.
func (d Description) String() string { return "" }

// Preview returns the first n edges. It uses up a part that can be read only once.
func (in *Input) Preview(n int) ([]Edge, error) { return nil, errors.ErrUnsupported }

// Close releases the pipes that were never read.
func (in *Input) Close() error { return nil }
