package paged

import (
	"bufio"
	"encoding/gob"
	"io"
)

// A dumpedColumn lists the pages of a column that follow it in a dump.
type dumpedColumn struct {
	Name  string
	Size  int
	Pages []int
}

// Dump writes columns to a stream, without the pages that were never written. Nothing may change
// them meanwhile.
func (p *Pool) Dump(to io.Writer, columns []*Column) error {
	dumped := make([]dumpedColumn, len(columns))
	p.mu.Lock()
	for i, c := range columns {
		dumped[i] = dumpedColumn{Name: c.name, Size: c.size}
		for page := 0; page < len(c.entries) && c.size > 0; page++ {
			if p.wasWritten(c.entries[page]) {
				dumped[i].Pages = append(dumped[i].Pages, page)
			}
		}
	}
	p.mu.Unlock()
	if err := gob.NewEncoder(to).Encode(dumped); err != nil {
		return err
	}
	return p.eachPage(dumped, func(c *Column, page []byte, offset int64) error {
		if _, err := c.ReadAt(page, offset); err != nil {
			return err
		}
		_, err := to.Write(page)
		return err
	})
}

// Undump reads what Dump wrote into the columns of the same names.
// It may read past their end.
func (p *Pool) Undump(dump io.Reader) error {
	from := bufio.NewReader(dump) // or gob would buffer for itself, and take some of the pages
	var dumped []dumpedColumn
	if err := gob.NewDecoder(from).Decode(&dumped); err != nil {
		return err
	}
	return p.eachPage(dumped, func(c *Column, page []byte, offset int64) error {
		if _, err := io.ReadFull(from, page); err != nil {
			return err
		}
		_, err := c.WriteAt(page, offset)
		return err
	})
}

func (p *Pool) eachPage(dumped []dumpedColumn, move func(c *Column, page []byte, offset int64) error) error {
	buffer := make([]byte, PageBytes)
	for _, column := range dumped {
		c := p.Column(column.Name, column.Size)
		for _, page := range column.Pages {
			if err := move(c, buffer[:c.pageBytes], int64(page)*int64(c.pageBytes)); err != nil {
				return err
			}
		}
	}
	return nil
}

// wasWritten reports whether a page may be other than all zero.
func (p *Pool) wasWritten(e entry) bool {
	return e.backing != backing{} || e.frame != 0 && p.frames[e.frame-1].dirty
}
