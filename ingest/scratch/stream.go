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
	handle *storage.File // its place on the desk
	buffer []byte
	sum    uint32
}

// Create starts a file.
func (d *Desk) Create() *Writer {
	file := NewFile()
	handle := d.hold(d.Dir.FS.Create(d.Dir.PathOf(file)))
	return &Writer{file: file, handle: handle, buffer: Make[byte](d, BufferBytes)[:headerBytes], sum: uint32(file)}
}

func (w *Writer) flush() {
	items := w.buffer[headerBytes:]
	w.sum = crc32.Update(w.sum, castagnoli, items)
	binary.LittleEndian.PutUint64(w.buffer, uint64(w.sum)<<32|uint64(len(items)))
	_, err := (*w.handle).Write(w.buffer)
	fault.Throw(err)
	w.buffer = w.buffer[:headerBytes]
}

func (w *Writer) reserve(bytes int) {
	if len(w.buffer)+bytes > BufferBytes {
		w.flush()
	}
}

// Uvarint appends a number that is likely to be small.
func (w *Writer) Uvarint(number uint64) {
	w.reserve(binary.MaxVarintLen64)
	w.buffer = binary.AppendUvarint(w.buffer, number)
}

// Uint32 appends a number in four bytes.
func (w *Writer) Uint32(number uint32) {
	w.reserve(4)
	w.buffer = binary.LittleEndian.AppendUint32(w.buffer, number)
}

// Text appends a byte string, which must be shorter than a block.
func (w *Writer) Text(text []byte) {
	w.reserve(binary.MaxVarintLen64 + len(text))
	w.buffer = append(binary.AppendUvarint(w.buffer, uint64(len(text))), text...)
}

// Bytes appends data, which may be cut at any multiple of eight. Files that hold nothing else are
// cut into blocks alike.
func (w *Writer) Bytes(data []byte) {
	for len(data) > 0 {
		w.reserve(8)
		size := min(len(data), BufferBytes-len(w.buffer))
		w.buffer, data = append(w.buffer, data[:size]...), data[size:]
	}
}

// Finish ends and closes the file, without syncing it. A nil Writer gives no file.
func (w *Writer) Finish() File {
	if w == nil {
		return 0
	}
	if len(w.buffer) > headerBytes {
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
	items  []byte // what is left of this block
	header uint64 // of the next block
	sum    uint32
}

// Open starts reading a file.
func (d *Desk) Open(file File) *Reader {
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
	r.items, r.header = r.buffer[:length], binary.LittleEndian.Uint64(r.buffer[length:])
}

func (r *Reader) nextBlock() bool {
	length, sum := uint32(r.header), uint32(r.header>>32)
	if length > 0 && length <= blockBytes {
		r.read(length)
		r.sum = crc32.Update(r.sum, castagnoli, r.items)
	}
	if length > blockBytes || sum != r.sum {
		fault.Throw(fault.Damaged(r.path, errChecksum))
	}
	return length > 0
}

// More reports whether an item is left.
func (r *Reader) More() bool { return len(r.items) > 0 || r.nextBlock() }

// Uvarint returns what Writer.Uvarint wrote.
func (r *Reader) Uvarint() uint64 {
	r.More()
	number, size := binary.Uvarint(r.items)
	r.items = r.items[size:]
	return number
}

// Uint32 returns what Writer.Uint32 wrote.
func (r *Reader) Uint32() uint32 {
	r.More()
	number := binary.LittleEndian.Uint32(r.items)
	r.items = r.items[4:]
	return number
}

// Text returns what Writer.Text wrote. It is valid until the next call.
func (r *Reader) Text() []byte {
	length := r.Uvarint()
	text := r.items[:length]
	r.items = r.items[length:]
	return text
}

// Block returns the rest of the current block, and nothing at the end. It is valid until the next call.
func (r *Reader) Block() []byte {
	r.More()
	items := r.items
	r.items = nil
	return items
}
