package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

const (
	headBytes = 16 * budget.KiB
	// textReaderBytes is what a Reader of text holds beside its decompressor.
	textReaderBytes = 2 * textBytes
)

// A part is a file, and how it is to be read.
type part struct {
	edgeio.Part
	vertices bool
	// spacesInIDs says that the edges' ids may hold spaces, so a list of vertices may too.
	spacesInIDs bool
	// integerIDs says that the first edges have only integers.
	integerIDs bool

	format                          Format
	empty                           bool
	undirected, weighted, bipartite bool
	description                     Description
	width                           int
	targets                         content
	// doubt is the refusal to give if no other part shows whether the first row is a header.
	doubt error

	start   edgeio.Place
	layout  *layout
	metis   *metisHeader
	parquet columns

	// A part that can be read only once keeps its stream, and the head that was taken from it.
	pipe *stream
	head []byte
}

// sniff settles how to read p from its first bytes.
func (p *part) sniff(options Options, stdin io.Reader) error {
	head, ended, err := p.readHead(stdin)
	if err != nil {
		return err
	}
	p.bipartite = options.Bipartite
	if p.format = detectFormat(p.Name, head, options.Format, p.vertices); p.format == Parquet {
		return p.sniffParquet(options)
	}
	if bytes.IndexByte(head[:min(lineEnd(head, 0)+2, len(head))], 0) >= 0 || bytes.HasPrefix(head, []byte("BZh91AY")) {
		return fault.Invalid("%s is not text, Parquet, gzip or zstd: unpack it, or save it as UTF-8", displayName(p.Name))
	}
	if p.format == Adjacency {
		return p.refuseColumnFlags(options)
	}
	whole := head
	if !ended {
		whole = head[:bytes.LastIndexByte(head, '\n')+1]
	}
	if words, after := firstLine(whole, "#%"); words == nil && !ended {
		return tooLong(displayName(p.Name), after.Lines+1, nil)
	}
	switch p.format {
	case MatrixMarket:
		err = p.sniffMatrixMarket(whole, options)
	case DIMACS:
		err = p.sniffDIMACS(whole, options)
	case METIS:
		err = p.sniffMETIS(whole, options)
	default:
		return p.sniffTable(whole, ended, options)
	}
	if err != nil {
		return err
	}
	return p.refuseColumnFlags(options)
}

func (p *part) refuseColumnFlags(options Options) error {
	if options.SourceColumn+options.TargetColumn+options.WeightColumn != "" {
		return fault.Invalid("%s is read as %s, which has no columns to choose", displayName(p.Name), p.format)
	}
	return nil
}

// readHead returns enough of the text to hold some rows, and whether that is all of it.
func (p *part) readHead(stdin io.Reader) (head []byte, ended bool, err error) {
	if p.pipe != nil {
		return p.head, p.pipe.ended, nil
	}
	if p.Once = true; p.Name != standardInput {
		info, err := os.Stat(p.Name)
		if err != nil {
			return nil, false, unreadable(p.Name, err)
		}
		if info.Mode().IsRegular() {
			p.Once, p.Size = false, info.Size()
		}
	}
	s, err := openStream(p.Name, stdin)
	if err != nil {
		return nil, false, err
	}
	for size := headBytes; err == nil && !s.ended && !isEnough(head); size *= 2 {
		head, err = s.fill(head, size, 0)
	}
	p.Memory = s.memory + textReaderBytes
	if p.Once && err == nil {
		p.pipe, p.head, s.plain = s, head, false
		return head, s.ended, nil
	}
	return head, s.ended, errors.Join(err, s.Close())
}

// isEnough reports whether head has a fair number of lines that are not comments, or never will.
func isEnough(head []byte) bool {
	rows := 0
	for line := range bytes.Lines(head) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' && line[0] != '%' && string(line[:min(len(line), 2)]) != "c " {
			rows++
		}
	}
	return rows > 2*titleRows || rows > 0 && len(head) > MaxLineBytes || len(head) > 4*MaxLineBytes || bytes.HasPrefix(head, []byte(parquetMagic))
}

// extensionOf returns the extension in lower case, from under that of a compression.
func extensionOf(name string) string {
	name = strings.ToLower(name)
	for _, compression := range []string{".gz", ".zst", ".zstd"} {
		name = strings.TrimSuffix(name, compression)
	}
	return filepath.Ext(name)
}

// detectFormat returns the empty Format for any table of text. Vertices are always in a table.
func detectFormat(name string, head []byte, given Format, vertices bool) Format {
	extension := extensionOf(name)
	switch {
	case given != "" && !vertices:
		return given
	case isParquet(head), extension == ".parquet":
		return Parquet
	case vertices:
		return ""
	case isMatrixMarket(head), extension == ".mtx":
		return MatrixMarket
	case isDIMACS(head):
		return DIMACS
	case extension == ".graph", extension == ".metis":
		return METIS
	case extension == ".adj", extension == ".adjlist":
		return Adjacency
	}
	return ""
}

func (p *part) open(from edgeio.Place) (edgeio.Reader, error) {
	if p.format == Parquet {
		return p.openParquet(from)
	}
	resumed := from != edgeio.Place{}
	if !resumed {
		from = p.start
	}
	s, err := p.openText()
	if err != nil {
		return nil, err
	}
	if err := s.skipTo(from); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if from.Seekable = s.plain; s.plain && !resumed {
		s.stored.count = s.skipped + from.Offset
	}
	switch p.format {
	case Adjacency:
		return newAdjacencyReader(s, from, p.bipartite), nil
	case METIS:
		return newMETISReader(s, from, p.metis), nil
	}
	return &cutter{stream: s, layout: p.layout, at: from}, nil
}

func (p *part) openText() (*stream, error) {
	if !p.Once {
		return openStream(p.Name, nil)
	}
	s := p.pipe
	if s == nil {
		return nil, fmt.Errorf("%s can be read only once", displayName(p.Name))
	}
	s.unread(p.head)
	p.pipe, p.head = nil, nil
	return s, nil
}
