package input

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/parquetfile"
	"github.com/ooc/ooc/internal/input/record"
	"github.com/ooc/ooc/internal/input/sample"
	"github.com/ooc/ooc/internal/input/sized"
	"github.com/ooc/ooc/internal/input/stream"
	"github.com/ooc/ooc/internal/input/where"
)

const (
	headBytes = 16 * budget.KiB
	// textReaderBytes is what a Reader of text holds beside its decompressor.
	textReaderBytes = 2 * stream.ChunkBytes
	// recentPlans is how many plans a file may share.
	recentPlans = 16
)

// A sniffer settles the plans of the files of edges, or of vertices, from their first bytes.
type sniffer struct {
	Options
	stdin  io.Reader
	filter *where.Filter
	// list is nil for files of edges.
	list *list

	// What the files so far have shown.
	header       []string // of a file that has nothing else
	manyDatasets bool
	noCounts     bool // a first row of two numbers is an edge
	profile      record.Profile
	profiled     int // Parquet files
	recent       []*plan
	last         *plan
	alike        int    // how many files in a row had the last plan
	head         []byte // room for that of each file
}

// A list is what is known of a list of vertices from the edges.
type list struct {
	edges columns.Choice
	// spacesInIDs says that the edges' ids may hold spaces, and integerIDs that the first are integers.
	spacesInIDs, integerIDs bool
	// bare says that there are no edges to go by.
	bare bool
}

// sniffAll settles each file, and then again those that the others throw light on.
func (s *sniffer) sniffAll(files []file) error {
	const headerFileBytes = 16 * budget.KiB
	failed := false
	for i := range files {
		f := &files[i]
		f.plan = nil
		if err := f.stat(); err != nil {
			return err
		}
		// A file that fails may lack only the header that a later, small one has.
		if failed && (f.size > headerFileBytes || f.pipe != nil) {
			continue
		}
		if err := s.sniff(f, s.Header); err != nil && (i == len(files)-1 && !failed || f.pipe != nil || s.header != nil && !failed) {
			return err
		} else if err != nil {
			failed = true
		}
	}
	if err := s.settleDoubts(files); err != nil {
		return err
	}
	for i := range files {
		if f := &files[i]; f.plan == nil || s.header != nil && !f.plan.choice.Header && !f.plan.empty {
			if err := s.sniff(f, s.Header); err != nil {
				return err
			}
		}
	}
	if i := slices.IndexFunc(files, func(f file) bool { return !f.plan.empty && !f.plan.choice.Header }); i >= 0 && s.header != nil && s.list == nil {
		return fault.Invalid("%s does not fit the header that another file has by itself: %s", files[i].name(), edgeio.Quote(strings.Join(s.header, ",")))
	}
	if i := slices.IndexFunc(files, func(f file) bool { return f.plan.doubt }); i >= 0 && !slices.ContainsFunc(files, file.isSure) {
		return edgeio.InvalidAt(files[i].name(), int64(files[i].lines)+1,
			"cannot tell whether this row is a header or an edge: use %s or %s", option.Header, option.NoHeader)
	}
	return nil
}

func (f file) isSure() bool {
	return f.plan != nil && !f.plan.doubt && (!f.plan.empty || f.plan.headerOnly)
}

// settleDoubts reads a first row that is in doubt as a header if other files have theirs, or if it is
// all of its file, and words where they have integers.
func (s *sniffer) settleDoubts(files []file) error {
	sure := slices.IndexFunc(files, file.isSure)
	if sure < 0 || s.header != nil {
		return nil
	}
	other := files[sure].plan
	for i := range files {
		if f := &files[i]; f.plan != nil && f.plan.doubt && (other.choice.Header || other.integerIDs && f.plan.oneRow) {
			if err := s.sniff(f, HeaderYes); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sniffer) idRules() [2]record.IDRule {
	switch s.IDs {
	case IDsText:
		return [2]record.IDRule{record.AsText, record.AsText}
	case IDsNumbers:
		return [2]record.IDRule{record.AsNumbers, record.AsNumbers}
	}
	return s.profile.Rules()
}

// A head is the start of a file's text.
type head struct {
	*file
	// text is whole lines, and ended says that it is all of them.
	text      []byte
	ended     bool
	extension string
}

// sniff settles the plan of one file.
func (s *sniffer) sniff(f *file, header Header) error {
	p := new(plan)
	text, opened, err := s.readHead(f)
	if err != nil {
		return err
	}
	p.member, p.memory = opened.Member, opened.Memory+textReaderBytes
	h := head{f, text, opened.Ended(), stream.Extension(cmp.Or(p.member, f.path))}
	p.format = s.Format
	if p.format == "" {
		p.format = detectFormat(h.extension, text, s.list != nil)
	}
	if p.format != Parquet && p.format != JSONLines {
		if err := h.refuseForeign(s.Format == EdgeList || s.Format == CSV); err != nil {
			return err
		}
	}
	if p.format == Parquet && (f.pipe != nil || opened.Memory > 0 || p.member != "") {
		return fault.Invalid("%s: Parquet is read from its end, so it must be a plain file, and not a pipe, compressed whole or in an archive", f.name())
	}
	if s.alike >= manyAlike && s.startsLikeTheLast(*p, h, header) {
		f.plan = s.last
		return nil
	}
	if err := s.sniffFormat(p, h, header); err != nil {
		return err
	}
	f.plan = s.share(p)
	if f.plan != s.last {
		s.last = f.plan
		s.alike = 0
	}
	s.alike++
	return nil
}

func (s *sniffer) sniffFormat(p *plan, h head, header Header) error {
	switch p.format {
	case Parquet:
		return s.sniffParquet(p, h.file)
	case Adjacency, SIF:
		return s.sniffAdjacency(p, h)
	}
	if !h.ended {
		h.text = h.text[:bytes.LastIndexByte(h.text, '\n')+1]
		if words, after := sized.FirstLine(h.text, "#%"); words == nil && !bytes.HasPrefix(h.text, []byte("#")) {
			return stream.TooLong(h.name(), after.Lines+1, nil)
		}
	}
	switch p.format {
	case MatrixMarket, DIMACS:
		return s.sniffSized(p, h)
	case METIS:
		return s.sniffMETIS(p, h)
	case JSONLines:
		return s.sniffJSON(p, h)
	}
	return s.sniffTable(p, h, header)
}

// share returns a recent plan that is the same as p, or else p.
func (s *sniffer) share(p *plan) *plan {
	for _, known := range slices.Backward(s.recent) {
		if reflect.DeepEqual(known, p) {
			return known
		}
	}
	s.recent = append(s.recent[max(0, len(s.recent)-recentPlans+1):], p)
	return p
}

// stat sets the size of a regular file, and marks any other as a pipe.
func (f *file) stat() error {
	if f.path != stream.StandardInput {
		info, err := os.Stat(f.path)
		if err != nil {
			return stream.Unreadable(f.path, err)
		}
		if info.Mode().IsRegular() {
			f.size = info.Size()
			return nil
		}
	}
	if f.pipe == nil {
		f.pipe = new(pipe)
	}
	return nil
}

// readHead returns enough of the text to hold some rows, and its stream, which is closed unless it is a pipe's.
// The text is valid until the next call.
func (s *sniffer) readHead(f *file) (text []byte, opened *stream.Stream, err error) {
	if f.pipe != nil && f.pipe.stream != nil {
		return f.pipe.head, f.pipe.stream, nil
	}
	if opened, err = stream.Open(f.path, s.stdin, stream.Want(s.list != nil)); err != nil {
		return nil, nil, err
	}
	text = s.head[:0]
	for size := headBytes; err == nil && !opened.Ended() && !isEnough(text); size *= 2 {
		text, err = opened.Fill(text, size, 0)
	}
	s.head = text
	if f.pipe != nil && err == nil {
		*f.pipe = pipe{opened, slices.Clone(text)}
		return text, opened, nil
	}
	return text, opened, errors.Join(err, opened.Close())
}

// isEnough reports whether text has a fair number of lines that are not comments, or never will.
func isEnough(text []byte) bool {
	rows := 0
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' && line[0] != '%' && !bytes.HasPrefix(line, []byte("c ")) {
			rows++
		}
	}
	return rows > 2*sample.TitleRows || rows > 0 && len(text) > stream.MaxLineBytes || len(text) > 4*stream.MaxLineBytes || parquetfile.Is(text)
}
