package input

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/jsonl"
	"github.com/ooc/ooc/internal/input/parquetfile"
	"github.com/ooc/ooc/internal/input/sized"
)

// A signature tells a kind of file that is not read by how it starts.
type signature struct {
	what, advice string
	// magic is its first bytes. Without one, pattern must match the start of its text.
	magic, pattern string
	// extension, if set, tells it too.
	extension string
}

const (
	export  = "export its edges as CSV or Parquet"
	convert = "convert it to an edge list, for example with networkx or Gephi"
	unpack  = "unpack it"
	// prologue is what may stand before the first element of an XML document.
	prologue = `(?s:<[?!][^>]*>\s*|<!--.*?-->\s*)*`
)

var signatures = []signature{
	{what: "a 7z archive", advice: unpack, magic: "7z\xbc\xaf\x27\x1c"},
	{what: "a RAR archive", advice: unpack, magic: "Rar!\x1a\x07"},
	{what: "compressed with LZ4", advice: unpack, magic: "\x04\x22\x4d\x18"},
	{what: "compressed with Snappy", advice: unpack, magic: "\xff\x06\x00\x00sNaPpY"},
	{what: "compressed with Unix compress", advice: unpack, magic: "\x1f\x9d"},
	{what: "an Excel workbook", advice: "save its sheet as CSV", magic: "\xd0\xcf\x11\xe0"},
	{what: "an SQLite database", advice: export, magic: "SQLite format 3\x00"},
	{what: "an Arrow file", advice: export, magic: "ARROW1\x00"},
	{what: "an Avro file", advice: export, magic: "Obj\x01"},
	{what: "an HDF5 file", advice: export, magic: "\x89HDF"},
	{what: "a NumPy array", advice: export, magic: "\x93NUMPY"},
	{what: "a MATLAB file", advice: export, magic: "MATLAB 5.0 MAT-file"},
	{what: "a PDF document", advice: export, magic: "%PDF-"},
	{what: "a Git LFS pointer, and not the file itself", advice: "fetch that with git lfs pull", magic: "version https://git-lfs"},

	{what: "GraphML", advice: convert, pattern: prologue + `<graphml[\s>]`},
	{what: "GEXF", advice: convert, pattern: prologue + `<gexf[\s>]`},
	{what: "an HTML page", advice: "download the file that it shows or links to", pattern: `<!doctype html|` + prologue + `<(html|head|body|table)[\s>]`},
	{what: "XML", advice: convert, pattern: `<\?xml|<\w+\s+[\w:]+="`},
	{what: "GML", advice: convert, pattern: `((creator|version|#).*\n\s*)*graph\s*\[\s`},
	{what: "in Pajek's format", advice: convert, pattern: `(%.*\n\s*)*\*(vertices\s+\d|network\s|(arcs|edges)(list)?\s*\n)`},
	{what: "in Graphviz's DOT language", advice: convert, pattern: `((//|#).*\n\s*|(?s:/\*.*?\*/)\s*)*(strict\s+)?(di)?graph(\s+(\w+|"[^"]*"))?\s*\{(\s|[\w"])`},
	{what: "GDF", advice: convert, pattern: `(node|edge)def>`},
	{what: "in UCINET's DL format", advice: convert, pattern: `dl[\s,]+n[rcm]?\s*=`},
	{what: "in LEDA's format", advice: convert, pattern: `(#.*\n\s*)*leda\.graph`},
	{what: "in the Trivial Graph Format", advice: convert, extension: ".tgf", pattern: `(\d+( +[^\d\s].*)?\r?\n)+#\r?\n\d+ +\d`},
	{what: "RDF in Turtle", advice: export, pattern: `(#.*\n\s*)*@?(prefix\s+\w*:|base)\s*<`},
	{what: "one JSON document", advice: "write an edge in each line (JSON Lines), for example with jq -c '.links[]'",
		pattern: `\{\s*"[^"\n]*"\s*:|\[\s*(\{|\[\s*["\d\[\]-])|[\[{]\s*\n`},
}

// textSignatures matches any of the patterns. It is compiled on first use, to spare commands that read no file.
var textSignatures = sync.OnceValue(func() *regexp.Regexp {
	var patterns []string
	for i, s := range signatures {
		if s.pattern != "" {
			patterns = append(patterns, fmt.Sprintf("(?P<s%d>%s)", i, s.pattern))
		}
	}
	return regexp.MustCompile(`(?i)^\s*(?:` + strings.Join(patterns, "|") + `)`)
})

// refuseForeign names a kind of file that is not read. With insist, text is not looked at.
func (h head) refuseForeign(insist bool) error {
	const looked = 4 * budget.KiB
	start := h.text[:min(len(h.text), looked)]
	// Plain integers are spared the patterns: the only one that starts with a digit needs a # too.
	plain := len(start) == 0 || '0' <= start[0] && start[0] <= '9' && bytes.IndexByte(start, '#') < 0
	var found []int
	if !insist && !plain {
		found = textSignatures().FindSubmatchIndex(start)
	}
	for i, s := range signatures {
		matched := s.magic != "" && bytes.HasPrefix(start, []byte(s.magic))
		if s.pattern != "" && found != nil {
			matched = found[2*textSignatures().SubexpIndex(fmt.Sprint("s", i))] >= 0
		}
		if matched || !insist && s.extension != "" && s.extension == h.extension {
			return fault.Invalid("%s is %s: %s", h.name(), s.what, s.advice)
		}
	}
	line, _, _ := bytes.Cut(h.text, []byte{'\n'})
	if bytes.IndexByte(h.text[:min(len(line)+2, len(h.text))], 0) >= 0 {
		return fault.Invalid("%s is not text or Parquet: export its edges as CSV, in UTF-8", h.name())
	}
	return nil
}

var formatOfExtension = map[string]Format{
	".parquet": Parquet, ".mtx": MatrixMarket, ".graph": METIS, ".metis": METIS, ".adj": Adjacency, ".adjlist": Adjacency, ".sif": SIF,
	".jsonl": JSONLines, ".ndjson": JSONLines,
}

// detectFormat returns the empty Format for any table of text. Vertices are always in a table.
func detectFormat(extension string, head []byte, vertices bool) Format {
	switch named := formatOfExtension[extension]; {
	case parquetfile.Is(head), named == Parquet:
		return Parquet
	case jsonl.Is(head), named == JSONLines && !bytes.HasPrefix(head, []byte("[")):
		return JSONLines
	case vertices:
		return ""
	case sized.IsMatrixMarket(head):
		return MatrixMarket
	case named != MatrixMarket && sized.IsDIMACS(head):
		return DIMACS
	default:
		return named
	}
}
