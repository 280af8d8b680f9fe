package record

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/option"
)

// An IDRule says what to make of an id that may be a number in another spelling, such as 2.0, or a
// missing one, such as NA. Taken as text beside integers, either would silently be a vertex of its own.
type IDRule int

// The rules. A Profile chooses among the first three.
const (
	// AsText takes every id as it stands.
	AsText IDRule = iota
	// AmongIntegers refuses whole numbers that are written as floats. A missing id makes a bad row.
	AmongIntegers
	// AmongFloats refuses plain integers. A missing id makes a bad row.
	AmongFloats
	// AsNumbers reads whole numbers that are written as floats as integers. A missing id makes a bad row.
	AsNumbers
)

// A Profile counts the kinds of id in the first rows of some files: among sources, and among targets.
type Profile [2]struct{ integers, floats, text int }

// Add counts the ids at one end.
func (p *Profile) Add(end int, ids []string) {
	for _, id := range ids {
		if number.IsInteger(id) {
			p[end].integers++
		} else if _, _, whole := number.Whole([]byte(id)); whole {
			p[end].floats++
		} else if id != "" && !number.IsMissing([]byte(id)) {
			p[end].text++
		}
	}
}

// Rules returns the rule for each end. One with mostly text, such as country codes, may have NA as an id.
func (p *Profile) Rules() (rules [2]IDRule) {
	var integers, floats int
	isNumeric := func(end int) bool { return p[end].text == 0 || p[end].text < p[end].integers+p[end].floats }
	for end, counts := range p {
		if isNumeric(end) {
			integers += counts.integers
			floats += counts.floats
		}
	}
	for end := range p {
		switch {
		case !isNumeric(end):
		case integers > 0:
			rules[end] = AmongIntegers
		case floats > 0:
			rules[end] = AmongFloats
		}
	}
	return rules
}

// checkID applies the rule of one end.
func (b *Builder) checkID(end int, id []byte) ([]byte, error) {
	if b.IDs[end] == AsText {
		return id, nil
	}
	return b.checkNumber(end, id)
}

func (b *Builder) checkNumber(end int, id []byte) ([]byte, error) {
	rule := b.IDs[end]
	if _, _, plain := edgeio.ParseInteger(id); plain {
		if rule == AmongFloats {
			return nil, twoSpellings("is a plain integer, beside whole numbers written like 2.0", id)
		}
		return id, nil
	}
	if number.IsMissing(id) {
		cause := fmt.Errorf("%s stands for a missing id, as the others are numbers", edgeio.Quote(string(id)))
		return nil, edgeio.Advise(cause, "skip such rows with %s, or keep it as an id with %s", option.MaxBadRows, option.TextIDs)
	}
	if strings.EqualFold(string(id), "total") {
		return nil, edgeio.Advise(errors.New("the row is a total, as the other ids are numbers"), "skip it with %s, or keep it with %s", option.MaxBadRows, option.TextIDs)
	}
	value, exact, whole := number.Whole(id)
	switch {
	case !whole, rule == AmongFloats && (exact || bytes.IndexByte(id, 'E') < 0):
		return id, nil
	case !exact:
		return nil, fault.Invalid("the id %s is a number that may have lost digits, so that different ids look alike: "+
			"export the ids again as text, or keep them as they stand with %s", edgeio.Quote(string(id)), option.TextIDs)
	case rule == AmongIntegers:
		return nil, twoSpellings("is a whole number in another spelling than the plain integers beside it", id)
	}
	b.ids[end] = strconv.AppendInt(b.ids[end][:0], value, 10)
	return b.ids[end], nil
}

func twoSpellings(finding string, id []byte) error {
	return fault.Invalid("the id %s %s: use %s if 2.0 and 2 are one vertex, or else %s", edgeio.Quote(string(id)), finding, option.NumberIDs, option.TextIDs)
}
