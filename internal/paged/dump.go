package paged

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"io"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// A dump, which is also a checkpoint's page table, is made of signed varints. It has the number of
// columns, and for each the length of its name, the name, the size of a value and the number of
// pages. Then each page has its Ref less the one before, where 0 stands for a page that is all zero.

// inline is the Ref of a page whose bytes follow in the dump. No table has it.
const inline storage.Ref = 1

// An extent is a column with the number of pages that it had at some moment.
type extent struct {
	*Column
	pages int
}

func extentsOf(columns []*Column) []extent {
	extents := make([]extent, len(columns))
	for i, c := range columns {
		extents[i].Column = c
		if c.size > 0 {
			extents[i].pages = c.length()
		}
	}
	return extents
}

// writeColumns writes a dump. locate says where a page is, and fills buffer if that is inline.
func writeColumns(to io.Writer, columns []extent, locate func(c *Column, page int, buffer []byte) (storage.Ref, error)) error {
	out := bufio.NewWriter(to) // it keeps the first error for Flush
	write := func(number int) { _, _ = out.Write(binary.AppendVarint(out.AvailableBuffer(), int64(number))) }
	buffer := make([]byte, PageBytes)
	write(len(columns))
	for _, c := range columns {
		write(len(c.name))
		_, _ = out.WriteString(c.name)
		write(c.size)
		write(c.pages)
		var previous storage.Ref
		for page := range c.pages {
			ref, err := locate(c.Column, page, buffer[:c.pageBytes])
			if err != nil {
				return err
			}
			write(int(ref - previous))
			previous = ref
			if ref == inline {
				_, _ = out.Write(buffer[:c.pageBytes])
			}
		}
	}
	return out.Flush()
}

// Dump writes columns to a stream, without the pages that were never written. Nothing may change
// them meanwhile.
func (p *Pool) Dump(to io.Writer, columns []*Column) error {
	return writeColumns(to, extentsOf(columns), func(c *Column, page int, buffer []byte) (storage.Ref, error) {
		written := false
		err := c.visit(page, func(e lockedEntry) error {
			written = e.wasWritten()
			return nil
		})
		if err != nil || !written {
			return 0, err
		}
		_, err = c.ReadAt(buffer, int64(page)*int64(c.pageBytes))
		return inline, err
	})
}

// Undump reads what Dump or Snapshot.Write wrote into the columns of the same names, which must be
// new if it was a Snapshot. It reads past the end of the dump, unless that is a bufio.Reader.
func (p *Pool) Undump(dump io.Reader) (err error) {
	defer fault.Catch(&err)
	from := bufio.NewReader(dump)
	read := func() int {
		number, err := binary.ReadVarint(from)
		fault.Throw(err)
		return int(number)
	}
	buffer := make([]byte, PageBytes)
	readBytes := func(count int) []byte {
		_, err := io.ReadFull(from, buffer[:count])
		fault.Throw(err)
		return buffer[:count]
	}
	for range read() {
		name := string(readBytes(read()))
		c := p.Column(name, read())
		var ref storage.Ref
		for page := range read() {
			ref += storage.Ref(read())
			if ref == inline {
				_, err = c.WriteAt(readBytes(c.pageBytes), int64(page)*int64(c.pageBytes))
			} else {
				err = c.attach(page, ref)
			}
			fault.Throw(err)
		}
	}
	return nil
}

// RestoreFormat1 is Undump for the page table of a checkpoint of format 1.
func (p *Pool) RestoreFormat1(pageTable io.Reader) error {
	var columns []struct {
		Name string
		Size int
		Refs []storage.Ref
	}
	err := gob.NewDecoder(pageTable).Decode(&columns)
	for _, column := range columns {
		c := p.Column(column.Name, column.Size)
		for page, ref := range column.Refs {
			err = cmp.Or(err, c.attach(page, ref))
		}
	}
	return err
}

// attach makes a stored page the backing of one that was never written.
func (c *Column) attach(page int, ref storage.Ref) error {
	if ref == 0 {
		return nil
	}
	c.reach(page)
	return c.visit(page, func(e lockedEntry) error {
		e.ref = ref
		return nil
	})
}
