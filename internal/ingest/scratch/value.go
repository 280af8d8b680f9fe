package scratch

import (
	"bytes"
	"encoding/gob"

	"github.com/ooc/ooc/internal/fault"
)

// Put writes a value to a file of its own.
func Put[T any](dir Dir, value T) File {
	scope := Scope{Dir: dir}
	defer scope.Clear()
	var encoded bytes.Buffer
	fault.Throw(gob.NewEncoder(&encoded).Encode(value))
	out := scope.Create()
	out.Bytes(encoded.Bytes())
	return out.Finish()
}

// Get reads what Put wrote.
func Get[T any](dir Dir, file File) (value T) {
	var encoded bytes.Buffer
	dir.Scan(file, func(block []byte) { encoded.Write(block) })
	fault.Throw(gob.NewDecoder(&encoded).Decode(&value))
	return value
}

// Scan reads and checks a whole file.
func (d Dir) Scan(file File, yield func(block []byte)) {
	scope := Scope{Dir: d}
	defer scope.Clear()
	for in := scope.Open(file); in.More(); {
		yield(in.Block())
	}
}
