package update

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/shards"
)

// Tools respell ids: 7 comes back as 7.0 or 007, and a UUID in capitals. Each spelling would be a
// vertex of its own, or a removal that finds nothing. So an update is refused if it has an id that
// the graph lacks, and has in another spelling. A sample of the graph's ids says which to try.

const (
	sampledIDs = 256
	// mostPrefixes is more than a graph has sides or data sets.
	mostPrefixes = 8
	// leastHexDigits is more than a word has.
	leastHexDigits = 16
)

// A spelling is a way to write a value. The zero spelling is that of a plain integer.
type spelling struct {
	// before and after are the text around the digits, such as "+", "0x" or ".0".
	before, after string
	// width is how many digits zeros fill it out to.
	width               int
	hex, upper, hyphens bool
}

// parseID returns the digits of a whole number, or those of a hash or UUID in lower case.
func parseID(id string) (digits string, s spelling, ok bool) {
	if _, _, plain := edgeio.ParseInteger([]byte(id)); plain {
		return id, spelling{}, true
	}
	if unsigned := strings.TrimPrefix(id, "+"); consistsOf(unsigned, "0123456789") {
		s.before = strings.TrimSuffix(id, unsigned)
		if unsigned[0] == '0' {
			s.width = len(unsigned)
		}
		return cmp.Or(strings.TrimLeft(unsigned, "0"), "0"), s, true
	}
	if digits, s, ok := parseHex(id); ok {
		return digits, s, true
	}
	value, exact, whole := number.Whole([]byte(id))
	if !whole || !exact || !strings.ContainsAny(id, ".,+") { // 1e5 is more often an id in hex or base 36
		return "", s, false
	}
	digits = strconv.FormatInt(value, 10)
	fraction, found := strings.CutPrefix(id, digits)
	if !found { // such as 1e+05, which tools write among other floats
		fraction = ".0"
	}
	return digits, spelling{after: fraction}, true
}

func parseHex(id string) (digits string, s spelling, ok bool) {
	s.hex = true
	switch {
	case strings.HasPrefix(id, "0x"):
		s.before = "0x"
	case strings.HasPrefix(id, "{") && strings.HasSuffix(id, "}"):
		s.before, s.after = "{", "}"
	}
	digits = id[len(s.before) : len(id)-len(s.after)]
	s.hyphens = len(digits) == 36 && digits[8] == '-' && strings.Count(digits, "-") == 4
	if s.hyphens {
		digits = strings.ReplaceAll(digits, "-", "")
	}
	if len(digits) < leastHexDigits || !consistsOf(digits, "0123456789abcdefABCDEF") {
		return "", s, false
	}
	s.upper = strings.ContainsAny(digits, "ABCDEF")
	return strings.ToLower(digits), s, true
}

func consistsOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

func (s spelling) isFloat() bool { return !s.hex && s.after != "" }

func (s spelling) write(digits string) string {
	if s.hyphens && len(digits) == 32 {
		digits = strings.Join([]string{digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]}, "-")
	}
	if s.upper {
		digits = strings.ToUpper(digits)
	}
	return s.before + strings.Repeat("0", max(0, s.width-len(digits))) + digits + s.after
}

// cutPrefix splits an id after its last colon, which follows its side or its data set if it has one.
func cutPrefix(id string) (prefix, rest string) {
	end := strings.LastIndexByte(id, ':') + 1
	return id[:end], id[end:]
}

// An idSample is how a graph writes its ids, going by some that are spread evenly over them.
type idSample struct {
	spellings []spelling
	// prefixes is nil unless each id has one of a few.
	prefixes []string
	// float is one of the ids if all are whole numbers that are written like 2.0, and else empty.
	float string
}

func sampleIDs(graph *shards.Graph, reader *shards.Reader) idSample {
	sample := idSample{spellings: []spelling{{}}}
	count, floats := min(int64(graph.Vertices), sampledIDs), int64(0)
	for i := range count {
		id := string(reader.AppendID(nil, uint32(i*int64(graph.Vertices-1)/max(1, count-1))))
		prefix, rest := cutPrefix(id)
		if !slices.Contains(sample.prefixes, prefix) {
			sample.prefixes = append(sample.prefixes, prefix)
		}
		_, s, ok := parseID(rest)
		if ok && !slices.Contains(sample.spellings, s) {
			sample.spellings = append(sample.spellings, s)
		}
		if ok && s.isFloat() {
			sample.float = id
			floats++
		}
	}
	if len(sample.prefixes) > mostPrefixes || slices.Contains(sample.prefixes, "") {
		sample.prefixes = nil
	}
	if floats < count {
		sample.float = ""
	}
	return sample
}

// respellings appends the other ways in which the graph may have written an id.
func (sample idSample) respellings(others []string, id string) []string {
	prefix, rest := cutPrefix(id)
	if prefix == "" {
		for _, prefix := range sample.prefixes {
			others = append(others, prefix+id)
		}
	}
	digits, own, ok := parseID(rest)
	for _, s := range sample.spellings {
		if !ok || s.hex != own.hex {
			continue
		}
		if other := s.write(digits); other != rest {
			others = append(others, prefix+other)
		}
	}
	return others
}

// isAmongFloats reports a whole number that an ingest would refuse beside the graph's ids.
func (sample idSample) isAmongFloats(id string) bool {
	if sample.float == "" {
		return false
	}
	_, rest := cutPrefix(id)
	return number.IsInteger(rest)
}

var (
	sourceRoles   = [sources]string{"vertices to remove", "edges to remove", "edges to add", "vertices to add"}
	textIDsOption = fault.Option(`Change.IDs = "text" or StreamChange.TextIDs`, "--ids text")
)

// checkSpellings refuses an update that writes its ids otherwise than the base does.
func (u *updater) checkSpellings() {
	if u.change.TextIDs || u.state.Placed != nil {
		return
	}
	defer u.closeGraphs()
	baseIsText := must(shards.ReadInfo(u.FS, u.baseDir)).TextIDs
	for source := range sources {
		if !u.isStaged(source) || !baseIsText && !u.state.Staged[source].TextIDs {
			continue
		}
		if u.base == nil {
			u.base = u.open(u.baseDir)
		}
		u.checkSpellingsOf(u.openStaged(source), sourceRoles[source])
	}
}

func (u *updater) checkSpellingsOf(staged *shards.Graph, role string) {
	from, freeFrom := newReader(staged)
	defer freeFrom()
	to, freeTo := newReader(u.base)
	defer freeTo()
	sample, base := sampleIDs(u.base, to), finder{graph: u.base, reader: to}
	refuse := func(id, finding, other string) {
		fault.Throw(fault.Invalid("the %s have the id %s, %s %s: write them as the graph does or, if those are different ids, use %s",
			role, edgeio.Quote(id), finding, edgeio.Quote(other), textIDsOption))
	}
	var buffer vertex
	var text []byte
	var others []string
	for rank := range staged.Vertices {
		u.tick(rank)
		text = from.AppendID(text[:0], rank)
		id := string(text)
		others = sample.respellings(others[:0], id)
		if len(others) == 0 {
			continue
		}
		if _, found := base.find(from, staged, rank, &buffer); found {
			continue
		}
		for _, other := range others {
			if _, found := to.Find(other); found {
				refuse(id, "which the graph has in another spelling, as", other)
			}
		}
		if sample.isAmongFloats(id) {
			refuse(id, "but the graph's ids have another spelling, as in", sample.float)
		}
	}
}
