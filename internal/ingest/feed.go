package ingest

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/ooc/ooc/internal/edgeio"
)

// A piece is the next thing that a part gave: a chunk, its end, or an error.
type piece struct {
	part, serial int
	chunk        *edgeio.Chunk
	// err is io.EOF at the end of the part.
	err error
}

// A feed reads several parts side by side, each on a goroutine of its own, so that nobody waits
// for a silent pipe who would rather stop. The pieces of one part arrive in order.
type feed struct {
	source  edgeio.Source
	waiting queue[unreadPart]
	// pieces is closed when no part has more. Their chunks go back to spare.
	pieces chan piece
	spare  chan *edgeio.Chunk
	done   chan struct{}
	// cutoff is the first part that is no longer wanted.
	cutoff atomic.Int64
}

type unreadPart struct {
	index int
	from  edgeio.Place
}

// startFeed reads so many lanes of parts at once, into so many chunks.
func startFeed(source edgeio.Source, parts []unreadPart, lanes, chunks int) *feed {
	f := &feed{source: source, pieces: make(chan piece, chunks), spare: make(chan *edgeio.Chunk, chunks), done: make(chan struct{})}
	f.waiting.tasks = parts
	f.cutoff.Store(int64(len(source.Parts())))
	for range chunks {
		f.spare <- new(edgeio.Chunk)
	}
	var group sync.WaitGroup
	for range lanes {
		group.Go(func() {
			for part := range f.waiting.all() {
				if !f.wants(part.index) {
					return
				}
				f.readPart(part)
			}
		})
	}
	go func() {
		group.Wait()
		close(f.pieces)
	}()
	return f
}

func (f *feed) wants(part int) bool { return int64(part) < f.cutoff.Load() }

// stop makes every lane end once its current read returns.
func (f *feed) stop() {
	f.cutoff.Store(0)
	close(f.done)
}

func (f *feed) readPart(part unreadPart) {
	next := piece{part: part.index, serial: 1}
	reader, err := f.source.Open(part.index, part.from)
	if err != nil {
		next.err = err
		f.send(next)
		return
	}
	for ; next.err == nil && f.wants(part.index); next.serial++ {
		select {
		case next.chunk = <-f.spare:
			next.err = reader.Next(next.chunk)
			f.send(next)
		case <-f.done:
		}
	}
	_ = reader.Close() // it was only read
}

func (f *feed) send(p piece) {
	select {
	case f.pieces <- p:
	case <-f.done:
	}
}

func (p piece) isEnd() bool { return errors.Is(p.err, io.EOF) }
