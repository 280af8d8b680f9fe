package parquetfile

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/ooc/ooc/internal/budget"
)

const (
	// columnChunkBytes is what the decoded footer takes for each column of each row group.
	columnChunkBytes = 2 * budget.KiB
	// codecBytes is what a decompressor and its buffers hold.
	codecBytes = budget.MiB
)

// Memory estimates what it takes to read some columns, from the largest row group of each.
func (f *File) Memory(columns []int) (total int64, err error) {
	groups := len(f.parquet.RowGroups())
	total = codecBytes + int64(groups*len(f.leaves))*columnChunkBytes
	err = f.guard(func() error {
		for _, column := range columns {
			largest := f.chunk(0, column)
			for group := range groups {
				if chunk := f.chunk(group, column); chunk.TotalUncompressedSize > largest.TotalUncompressedSize {
					largest = chunk
				}
			}
			held, err := f.pageMemory(largest)
			if err != nil {
				return err
			}
			total += held
		}
		return nil
	})
	return total, err
}

// pageMemory returns what reading a column chunk holds. A page is held as stored, decompressed and
// decoded, and the one before it is still held while it is read.
func (f *File) pageMemory(chunk *format.ColumnMetaData) (int64, error) {
	var dictionary, page int64
	err := f.eachPage(chunk, func(header *format.PageHeader, _ int64) error {
		held := int64(header.CompressedPageSize) + 2*int64(header.UncompressedPageSize)
		values := int64(header.DataPageHeader.V.NumValues) + int64(header.DataPageHeaderV2.V.NumValues)
		if header.Type == format.DictionaryPage {
			dictionary = held
		} else {
			page = max(page, held+8*values)
		}
		return nil
	})
	return dictionary + page, err
}

// eachPage visits the header of each page of a column chunk, with the offset of the page's bytes.
func (f *File) eachPage(chunk *format.ColumnMetaData, visit func(header *format.PageHeader, offset int64) error) error {
	reader := bufio.NewReaderSize(nil, 512)
	start := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
	for at, end := start, start+chunk.TotalCompressedSize; at < end; {
		section := io.NewSectionReader(f.stored, at, end-at)
		reader.Reset(section)
		var header format.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(reader)).Decode(&header); err != nil {
			return err
		}
		read, _ := section.Seek(0, io.SeekCurrent)
		at += read - int64(reader.Buffered())
		stored, plain := int64(header.CompressedPageSize), int64(header.UncompressedPageSize)
		if stored < 0 || stored > end-at || plain < 0 || plain > chunk.TotalUncompressedSize {
			return errors.New("a page has an impossible size")
		}
		if err := visit(&header, at); err != nil {
			return err
		}
		at += stored
	}
	return nil
}

// checkLZ4 decompresses each page of a column chunk into its declared size. The library takes any
// failure of LZ4 to mean that its buffer is too small, and doubles that without end.
func (f *File) checkLZ4(chunk *format.ColumnMetaData) error {
	var stored, plain []byte
	return f.eachPage(chunk, func(header *format.PageHeader, offset int64) error {
		levels := 0
		if v2 := header.DataPageHeaderV2.V; header.Type == format.DataPageV2 {
			if v2.IsCompressed.Valid && !v2.IsCompressed.V {
				return nil
			}
			levels = int(max(v2.RepetitionLevelsByteLength, 0)) + int(max(v2.DefinitionLevelsByteLength, 0))
		}
		stored = slices.Grow(stored[:0], int(header.CompressedPageSize))[:header.CompressedPageSize]
		plain = slices.Grow(plain[:0], int(header.UncompressedPageSize))[:header.UncompressedPageSize]
		if _, err := f.stored.ReadAt(stored, offset); err != nil {
			return err
		}
		if _, err := lz4.UncompressBlock(stored[min(levels, len(stored)):], plain); err != nil {
			return errors.New("a page does not decompress to its declared size")
		}
		return nil
	})
}
