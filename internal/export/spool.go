package export

import (
	"io"
	"os"
	"slices"
)

// A spool holds bytes for a while: the first in memory, and the rest in a temporary file.
type spool struct {
	size   int64
	memory []byte
	limit  int
	dir    string
	file   *os.File
}

// newSpool returns a spool that keeps limit bytes in memory. The rest go beside the destination if
// that can say where it is, as the system's temporary directory may be small, or itself in memory.
func newSpool(destination io.Writer, limit int) spool {
	s := spool{limit: limit}
	if file, ok := destination.(interface{ Dir() string }); ok {
		s.dir = file.Dir()
	}
	return s
}

func (s *spool) append(data []byte) (err error) {
	fits := min(len(data), s.limit-len(s.memory))
	if need := len(s.memory) + fits; need > cap(s.memory) && need > s.limit/8 {
		s.memory = slices.Grow(s.memory, s.limit-len(s.memory))
	}
	s.memory = append(s.memory, data[:fits]...)
	s.size += int64(len(data))
	rest := data[fits:]
	if len(rest) == 0 {
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, ".ooc-*.spool"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // where an open file can lose its name, not even a kill leaves it behind
	}
	_, err = s.file.WriteAt(rest, s.size-int64(len(rest)+s.limit))
	return err
}

func (s *spool) copyTo(to io.Writer, part extent) error {
	start, end, limit := part.offset, part.offset+part.size, int64(s.limit)
	if start < limit {
		if _, err := to.Write(s.memory[start:min(end, limit)]); err != nil {
			return err
		}
		start = limit
	}
	if start >= end {
		return nil
	}
	_, err := io.CopyN(to, io.NewSectionReader(s.file, start-limit, end-start), end-start)
	return err
}

func (s *spool) reset() {
	s.size = 0
	s.memory = s.memory[:0]
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
		s.file = nil
	}
}
