package scratch

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// A file is a series of blocks. A block is a header, then items, none of which spans two blocks. The
// header holds a checksum, the length of the items, and whether the block is the last. All others are
// padded to one size: a file system takes such writes in half the time, and a Reader can seek.
const (
	// BufferBytes is the memory that a Reader or a Writer holds.
	BufferBytes = 64 << 10
	// Slack is the capacity that follows any item, so that its last bytes can be moved as a word.
	Slack = 8
	// BlockBytes is the room for items in a block.
	BlockBytes  = BufferBytes - headerBytes - Slack
	headerBytes = 8
	lastBlock   = 1 << 31
)

var (
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
	errChecksum = errors.New("wrong checksum")
)

// checksum covers a block from its length on, and the place where it belongs.
func checksum(file File, index int64, block []byte) uint32 {
	return crc32.Update(uint32(file)+uint32(index), castagnoli, block[4:])
}

// A Writer appends items to a new file.
type Writer struct {
	file   File
	handle *storage.File // its place on the scope
	buffer []byte
	used   int
	blocks int64
}

// Create starts a file.
func (d *Scope) Create() *Writer {
	file := NewFile()
	handle := d.hold(d.Dir.FS.Create(d.Dir.PathOf(file)))
	return &Writer{file: file, handle: handle, buffer: Make[byte](d, BufferBytes), used: headerBytes}
}

// flush writes the block, as so many bytes.
func (w *Writer) flush(flags uint32, size int) {
	binary.LittleEndian.PutUint32(w.buffer[4:], uint32(w.used-headerBytes)|flags)
	binary.LittleEndian.PutUint32(w.buffer, checksum(w.file, w.blocks, w.buffer[:w.used]))
	_, err := (*w.handle).Write(w.buffer[:size])
	fault.Throw(err)
	w.used = headerBytes
	w.blocks++
}

// Room returns the rest of the block, or a new block if that is less than least. The caller puts items
// at its start, and then calls Advance.
func (w *Writer) Room(least int) []byte {
	if w.used+least > headerBytes+BlockBytes {
		w.flush(0, BufferBytes)
	}
	return w.buffer[w.used : headerBytes+BlockBytes]
}

// Advance appends so many bytes of the Room.
func (w *Writer) Advance(size int) { w.used += size }

// Uvarint appends a number that is likely to be small.
func (w *Writer) Uvarint(number uint64) {
	size := binary.PutUvarint(w.Room(binary.MaxVarintLen64), number)
	w.used += size
}

// Uint32 appends a number in four bytes.
func (w *Writer) Uint32(number uint32) {
	binary.LittleEndian.PutUint32(w.Room(4), number)
	w.used += 4
}

// Text appends a byte string, which must be shorter than a block.
func (w *Writer) Text(text []byte) {
	room := w.Room(binary.MaxVarintLen64 + len(text))
	size := binary.PutUvarint(room, uint64(len(text)))
	w.used += size + copy(room[size:], text)
}

// Bytes appends data, which may be cut at any multiple of eight.
func (w *Writer) Bytes(data []byte) {
	for len(data) > 0 {
		size := copy(w.Room(8), data)
		w.used += size
		data = data[size:]
	}
}

// Finish ends and closes the file, without syncing it. A nil Writer gives no file.
func (w *Writer) Finish() File {
	if w == nil {
		return 0
	}
	w.flush(lastBlock, w.used)
	handle := *w.handle
	*w.handle = nil
	fault.Throw(handle.Close())
	return w.file
}

// A Reader gives back the items of a file. The caller knows their kinds.
type Reader struct {
	dir    Dir
	file   File
	handle storage.File
	buffer []byte
	// The items left in this block lie from at up to end.
	at, end int
	next    int64 // the index of the next block
	ended   bool
}

// Open starts reading a file.
func (d *Scope) Open(file File) *Reader {
	return &Reader{dir: d.Dir, file: file, handle: *d.hold(d.Dir.FS.Open(d.Dir.PathOf(file))), buffer: Make[byte](d, BufferBytes)}
}

// Blocks returns how many blocks the file has.
func (r *Reader) Blocks() int64 {
	info, err := r.handle.Stat()
	fault.Throw(err)
	return (info.Size() + BufferBytes - 1) / BufferBytes
}

// SeekBlock moves to the start of a block.
func (r *Reader) SeekBlock(index int64) {
	r.at, r.end = 0, 0
	r.next = index
	r.ended = false
}

func (r *Reader) nextBlock() bool {
	if r.ended {
		return false
	}
	size, err := r.handle.ReadAt(r.buffer, r.next*BufferBytes)
	if !errors.Is(err, io.EOF) {
		fault.Throw(err)
	}
	sum, length := binary.LittleEndian.Uint32(r.buffer), binary.LittleEndian.Uint32(r.buffer[4:])
	r.at, r.end = headerBytes, headerBytes+int(length&^lastBlock)
	if r.end > size || sum != checksum(r.file, r.next, r.buffer[:r.end]) {
		fault.Throw(fault.Damaged(r.dir.PathOf(r.file), errChecksum))
	}
	r.ended = length&lastBlock != 0
	r.next++
	return r.at < r.end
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

// Item returns the next bytes of what Writer.Advance appended. It is valid until the next call.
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
