package export

import (
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/ooc/ooc/internal/budget"
)

const flushBytes = 512 * budget.KiB

// A background runs one task at a time beside its caller.
type background struct {
	done chan error // nil if no task is running
	err  error
}

// start begins a task. The one before must have been waited for.
func (b *background) start(task func() error) {
	done := make(chan error, 1)
	b.done = done
	go func() { done <- task() }()
}

// wait returns the first error of any task.
func (b *background) wait() error {
	if b.done != nil {
		b.err = <-b.done
		b.done = nil
	}
	return b.err
}

// output gathers rows of text in one buffer while it compresses and writes the other.
type output struct {
	text, spare []byte
	to          io.Writer
	compressor  io.WriteCloser
	writing     background
}

func newOutput(to io.Writer, compression string) (out *output, err error) {
	out = &output{to: to}
	switch compression {
	case ".gz":
		out.compressor = gzip.NewWriter(to)
	case ".zst":
		out.compressor, err = zstd.NewWriter(to, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(budget.MiB))
	default:
		return out, nil
	}
	out.to = out.compressor
	return out, err
}

func (o *output) endLine() error {
	o.text = append(o.text, '\n')
	if len(o.text) < flushBytes {
		return nil
	}
	return o.flush()
}

func (o *output) flush() error {
	if err := o.writing.wait(); err != nil {
		return err
	}
	full := o.text
	o.text, o.spare = o.spare[:0], full
	o.writing.start(func() error {
		_, err := o.to.Write(full)
		return err
	})
	return nil
}

func (o *output) Close() error {
	if err := o.flush(); err != nil {
		return err
	}
	if err := o.writing.wait(); err != nil || o.compressor == nil {
		return err
	}
	return o.compressor.Close()
}

func (o *output) Discard() { _ = o.writing.wait() }
