package stream

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/klauspost/compress/flate"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

// An archive is read for one member, which is told by its name. A tar file is streamed, so a second
// member that could as well be meant is found only once the first has been read.

// Want says what is to be read from an archive.
type Want bool

// What an archive may be read for.
const (
	Edges    Want = false
	Vertices Want = true
)

// A content is what the name of a member says that it holds.
type content int

const (
	anything content = iota
	edges
	vertices
	// attributes are further facts about a graph, such as its coordinates.
	attributes
	// besideMatrix is what SuiteSparse puts beside name/name.mtx, such as name/name_b.mtx.
	besideMatrix
	documentation
)

var (
	contentOfWord = map[string]content{
		"edges": edges, "edge": edges, "edgelist": edges, "links": edges, "arcs": edges,
		"nodes": vertices, "node": vertices, "vertices": vertices, "target": vertices,
		"features": attributes, "feat": attributes, "featnames": attributes, "egofeat": attributes, "circles": attributes,
		"labels": attributes, "names": attributes, "coord": attributes, "types": attributes, "json": attributes,
	}
	// KONECT's names start with what they hold, and Graphalytics' end with it.
	contentOfStart = map[string]content{
		"out": edges, "ent": attributes, "rel": attributes, "meta": documentation,
		"readme": documentation, "license": documentation, "licence": documentation, "copying": documentation,
		"citing": documentation, "citation": documentation, "changelog": documentation,
	}
	contentOfExtension = map[string]content{
		".e": edges, ".v": vertices, ".properties": documentation,
		".md": documentation, ".html": documentation, ".htm": documentation, ".pdf": documentation, ".bib": documentation,
	}
)

func contentOf(member string) content {
	dir, name := path.Split(strings.ToLower(member))
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	extension := Extension(name)
	switch {
	case strings.HasPrefix(name, "."), strings.HasPrefix(name, "_"), slices.Contains(words, "readme"):
		return documentation
	case contentOfExtension[extension] != anything:
		return contentOfExtension[extension]
	case len(words) > 0 && contentOfStart[words[0]] != anything:
		return contentOfStart[words[0]]
	case name == path.Base(dir)+".mtx":
		return edges
	}
	found := anything
	for _, word := range words {
		if named := contentOfWord[word]; named != anything && found != edges {
			found = named
		}
	}
	if strings.HasPrefix(name, path.Base(dir)+"_") && (extension == ".mtx" || extension == ".txt" && found == anything) {
		return besideMatrix
	}
	return found
}

// suits reports whether a member may be the one to read.
func (w Want) suits(member string) bool {
	found := contentOf(member)
	return found == anything || found == edges && w == Edges || found == vertices && w == Vertices
}

// rivals reports whether a member could be meant as well as the chosen one.
func (w Want) rivals(member, chosen string) bool {
	return w.suits(member) || contentOf(member) == besideMatrix && Extension(chosen) != ".mtx"
}

// openMember returns nil if text is no archive.
func (s *Stream) openMember(text *bufio.Reader, size int64, want Want) (io.Reader, error) {
	const tarMagicAt = 257
	start, err := peek(text, peekBytes)
	switch {
	case err != nil:
		return nil, err
	case hasPrefix("PK\x03\x04")(start):
		return s.openZip(size, want)
	case len(start) > tarMagicAt && hasPrefix("ustar")(start[tarMagicAt:]) && bytes.IndexByte(start[:tarMagicAt], 0) >= 0:
		return s.openTar(text, want)
	}
	return nil, nil
}

func (s *Stream) noMember(seen []string) error {
	if len(seen) == 0 {
		return fault.Invalid("%s is an archive with no file to read", s.Name)
	}
	return fault.Invalid("%s has no file that is clearly the one to read, only such as %s: unpack it, and name the file", s.Name, edgeio.Quote(seen[0]))
}

func (s *Stream) twoMembers(other string) error {
	return fault.Invalid("%s has both %s and %s: unpack it, and name the files to read", s.Name, edgeio.Quote(s.Member), edgeio.Quote(other))
}

func (s *Stream) openZip(size int64, want Want) (io.Reader, error) {
	if !s.seekable {
		return nil, fault.Invalid("%s: a zip archive is read from its end, so it must be a file of its own, and not a pipe", s.Name)
	}
	archive, err := zip.NewReader(meteredFile{s}, size)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, member := range archive.File {
		if member.Name == "[Content_Types].xml" || member.Name == "mimetype" {
			return nil, fault.Invalid("%s is a workbook or a document, such as Excel's: save its sheet as CSV", s.Name)
		}
		if member.Mode().IsRegular() && contentOf(member.Name) != documentation {
			names = append(names, member.Name)
		}
	}
	chosen := slices.IndexFunc(names, want.suits)
	if chosen < 0 && len(names) != 1 {
		return nil, s.noMember(names)
	}
	chosen = max(chosen, 0)
	s.Member = names[chosen]
	for i, name := range names {
		if i != chosen && want.rivals(name, s.Member) {
			return nil, s.twoMembers(name)
		}
	}
	member := archive.File[slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == s.Member })]
	const encrypted = 1
	if member.Flags&encrypted != 0 || member.Method != zip.Store && member.Method != zip.Deflate {
		return nil, fault.Invalid("%s is encrypted, or compressed in an unusual way: unpack it", s.Name)
	}
	s.Memory += gzipBytes
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	return member.Open()
}

// A meteredFile counts what is read from anywhere in a Stream's file.
type meteredFile struct{ *Stream }

func (f meteredFile) ReadAt(into []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(into, offset)
	f.stored.count += int64(n)
	return n, err
}

// A tarMember reads the chosen member, and then the rest of the archive, which checks its compression too.
type tarMember struct {
	stream  *Stream
	want    Want
	text    io.Reader
	archive *tar.Reader
	// passed has the first few members before the chosen one, other than documentation.
	passed []string
	// end is what reading gives once the member is over.
	end error
}

func (s *Stream) openTar(text io.Reader, want Want) (io.Reader, error) {
	const kept = 64
	m := &tarMember{stream: s, want: want, text: text, archive: tar.NewReader(text)}
	for {
		name, err := m.nextFile()
		switch {
		case errors.Is(err, io.EOF):
			return nil, s.noMember(m.passed)
		case err != nil:
			return nil, err
		case want.suits(name):
			s.Member = name
			return m, m.checkRivals(m.passed...)
		case contentOf(name) != documentation && len(m.passed) < kept:
			m.passed = append(m.passed, name)
		}
	}
}

func (m *tarMember) nextFile() (string, error) {
	for {
		header, err := m.archive.Next()
		if err != nil {
			return "", err
		}
		if header.Typeflag == tar.TypeReg && header.Size > 0 {
			return header.Name, nil
		}
	}
}

func (m *tarMember) checkRivals(members ...string) error {
	for _, name := range members {
		if m.want.rivals(name, m.stream.Member) {
			return m.stream.twoMembers(name)
		}
	}
	return nil
}

func (m *tarMember) Read(into []byte) (int, error) {
	if m.end != nil {
		return 0, m.end
	}
	n, err := m.archive.Read(into)
	if errors.Is(err, io.EOF) {
		m.end = cmp.Or(m.readRest(), io.EOF)
		err = m.end
	}
	return n, err
}

func (m *tarMember) readRest() error {
	for {
		name, err := m.nextFile()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, m.text)
			return err
		}
		if err := cmp.Or(err, m.checkRivals(name)); err != nil {
			return err
		}
	}
}
