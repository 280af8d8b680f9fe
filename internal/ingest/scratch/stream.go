package scratch

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// A file is a series of blocks, of which only the last is empty. A block is a header, then items,
// none of which spans two blocks. The header holds the length of the items and a checksum that
// runs on from the block before.
const (
	// BufferBytes is the memory that a Reader or a Writer holds.
	BufferBytes = 64 << 10
	headerBytes = 8
	blockBytes  = BufferBytes - headerBytes
)

var (
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
	errChecksum = errors.New("wrong checksum")
)

// A Writer appends items to a new file.
type Writer struct {
	file   File
	handle *storage.File // its place on the scope
	buffer []byte
	used   int
	sum    uint32
}

// Create starts a file.
func (d *Scope) Create() *Writer {
	file := NewFile()
	handle := d.hold(d.Dir.FS.Create(d.Dir.PathOf(file)))
	return &Writer{file: file, handle: handle, buffer: Make[byte](d, BufferBytes), used: headerBytes, sum: uint32(file)}
}

func (w *Writer) flush() {
	items := w.buffer[headerBytes:w.used]
	w.sum = crc32.Update(w.sum, castagnoli, items)
	binary.LittleEndian.PutUint64(w.buffer, uint64(w.sum)<<32|uint64(len(items)))
	_, err := (*w.handle).Write(w.buffer[:w.used])
	fault.Throw(err)
	w.used = headerBytes
}

// room returns the rest of the block, or a new block if that is less than least.
func (w *Writer) room(least int) []byte {
	if w.used+least > BufferBytes {
		w.flush()
	}
	return w.buffer[w.used:]
}

// Uvarint appends a number that is likely to be small.
func (w *Writer) Uvarint(number uint64) {
	size := binary.PutUvarint(w.room(binary.MaxVarintLen64), number)
	w.used += size
}

// Uint32 appends a number in four bytes.
func (w *Writer) Uint32(number uint32) {
	binary.LittleEndian.PutUint32(w.room(4), number)
	w.used += 4
}

// Text appends a byte string, which must be shorter than a block.
func (w *Writer) Text(text []byte) {
	room := w.room(binary.MaxVarintLen64 + len(text))
	size := binary.PutUvarint(room, uint64(len(text)))
	w.used += size + copy(room[size:], text)
}

// Reserve appends an item of a size, less than a block, and returns it for the caller to fill.
func (w *Writer) Reserve(size int) []byte {
	item := w.room(size)[:size]
	w.used += size
	return item
}

// Bytes appends data, which may be cut at any multiple of eight.
func (w *Writer) Bytes(data []byte) {
	for len(data) > 0 {
		size := copy(w.room(8), data)
		w.used += size
		data = data[size:]
	}
}

// Finish ends and closes the file, without syncing it. A nil Writer gives no file.
func (w *Writer) Finish() File {
	if w == nil {
		return 0
	}
	if w.used > headerBytes {
		w.flush()
	}
	w.flush()
	handle := *w.handle
	*w.handle = nil
	fault.Throw(handle.Close())
	return w.file
}

// A Reader gives back the items of a file. The caller knows their kinds.
type Reader struct {
	path   string
	handle storage.File
	buffer []byte
	// The items left in this block lie from at up to end.
	at, end int
	header  uint64 // of the next block
	sum     uint32
}

// Open starts reading a file.
func (d *Scope) Open(file File) *Reader {
	path := d.Dir.PathOf(file)
	r := &Reader{path: path, handle: *d.hold(d.Dir.FS.Open(path)), buffer: Make[byte](d, BufferBytes), sum: uint32(file)}
	r.read(0)
	return r
}

// read takes the items of one block and the header of the next.
func (r *Reader) read(length uint32) {
	_, err := io.ReadFull(r.handle, r.buffer[:length+headerBytes])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fault.Damaged(r.path, io.ErrUnexpectedEOF)
	}
	fault.Throw(err)
	r.at, r.end = 0, int(length)
	r.header = binary.LittleEndian.Uint64(r.buffer[length:])
}

func (r *Reader) nextBlock() bool {
	length, sum := uint32(r.header), uint32(r.header>>32)
	if length > 0 && length <= blockBytes {
		r.read(length)
		r.sum = crc32.Update(r.sum, castagnoli, r.buffer[:length])
	}
	if length > blockBytes || sum != r.sum {
		fault.Throw(fault.Damaged(r.path, errChecksum))
	}
	return length > 0
}

// More reports whether an item is left.
func (r *Reader) More() bool { return r.at < r.end || r.nextBlock() }

// Uvarint returns what Writer.Uvarint wrote.
func (r *Reader) Uvarint() uint64 {
	r.More()
	if first := r.buffer[r.at]; first < 0x80 {
		r.at++
		return uint64(first)
	}
	number, size := binary.Uvarint(r.buffer[r.at:])
	r.at += size
	return number
}

// Uint32 returns what Writer.Uint32 wrote.
func (r *Reader) Uint32() uint32 {
	r.More()
	r.at += 4
	return binary.LittleEndian.Uint32(r.buffer[r.at-4:])
}

// Text returns what Writer.Text wrote. It is valid until the next call.
func (r *Reader) Text() []byte {
	length := int(r.Uvarint())
	r.at += length
	return r.buffer[r.at-length : r.at]
}

// Item returns what Writer.Reserve took. It is valid until the next call.
func (r *Reader) Item(size int) []byte {
	r.More()
	r.at += size
	return r.buffer[r.at-size : r.at]
}

// Block returns the rest of the current block, and nothing at the end. It is valid until the next call.
func (r *Reader) Block() []byte {
	r.More()
	items := r.buffer[r.at:r.end]
	r.at = r.end
	return items
}
