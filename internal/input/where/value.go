package where

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/option"
)

type kind int

const (
	nilKind kind = iota
	boolKind
	numberKind
	textKind
	// dateKind is text that spells a date or a time. It compares as that.
	dateKind
	// fieldKind is text that takes the kind of what it is compared with.
	fieldKind
)

type value struct {
	kind kind
	// number is 1 for true, and seconds since 1970 for a date, whose fraction is in nanos.
	number float64
	nanos  int
	// text also has the digits of a number, if they are known, as those past 2^53 must compare exactly.
	text []byte
}

func constant(v value) node { return func(*Row) value { return v } }

func boolean(is bool) value {
	if is {
		return value{kind: boolKind, number: 1}
	}
	return value{kind: boolKind}
}

func numberLiteral(text string) value {
	text = strings.ReplaceAll(text, "_", "")
	parsed, err := strconv.ParseFloat(text, 64)
	if err != nil {
		fault.Throw(fmt.Errorf("%s is not a decimal number", edgeio.Quote(text)))
	}
	return value{kind: numberKind, number: parsed, text: []byte(text)}
}

func textLiteral(text string) value {
	if date, ok := parseDate([]byte(text)); ok {
		return date
	}
	return value{kind: textKind, text: []byte(text)}
}

var dateLayouts = []string{
	time.DateOnly, "2006-01-02T15:04:05", time.RFC3339, "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05Z0700",
	"2006-01-02T15:04", "2006-01-02T15:04Z07:00",
}

// parseDate reads an ISO date or time. One with no zone is in UTC.
func parseDate(text []byte) (value, bool) {
	if len(text) < len(time.DateOnly) || text[4] != '-' {
		return value{}, false
	}
	spelt := strings.Replace(strings.TrimSuffix(string(text), " UTC"), " ", "T", 1)
	layouts := dateLayouts
	if len(spelt) > len(time.DateOnly) {
		layouts = layouts[1:]
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, spelt); err == nil {
			return value{kind: dateKind, number: float64(t.Unix()), nanos: t.Nanosecond(), text: text}, true
		}
	}
	return value{}, false
}

func (v value) isText() bool { return v.kind >= textKind }

func (v value) isNil() bool { return v.kind == nilKind || v.kind == fieldKind && len(v.text) == 0 }

var kindNames = [...]string{boolKind: "true or false", numberKind: "a number", textKind: "text", dateKind: "an ISO date, such as 2026-12-31"}

// as converts v to a kind. What is empty, or a mark such as NA where no text is wanted, becomes nil.
func (r *Row) as(want kind, v value) (_ value, ok bool) {
	switch {
	case v.kind == want, v.kind == nilKind:
		return v, true
	case !v.isText():
		return value{}, false
	case want == textKind:
		return value{kind: textKind, text: v.text}, true
	case v.isNil(), number.IsMissing(v.text):
		return value{}, true
	case want == dateKind:
		return parseDate(v.text)
	case want == boolKind:
		is, err := strconv.ParseBool(string(v.text))
		return boolean(is), err == nil
	}
	parsed, err := number.Parse(v.text, r.DecimalMark)
	return value{kind: numberKind, number: parsed, text: v.text}, err == nil
}

// must is as for a value that has to convert. If a field does not, the row is bad; if anything else, the filter is.
func (r *Row) must(want kind, v value) value {
	converted, ok := r.as(want, v)
	switch {
	case ok:
		return converted
	case r.err != nil:
	case v.kind == fieldKind:
		r.err = fmt.Errorf("the filter needs %s, and the row has %s", kindNames[want], edgeio.Quote(string(v.text)))
	default:
		r.err = fault.Invalid("%s has %s where it needs %s", option.Where, kindNames[v.kind], kindNames[want])
	}
	return value{}
}

func (r *Row) truth(v value) bool { return r.must(boolKind, v).number != 0 }

// commonKind returns the kind in which two values are compared.
func (r *Row) commonKind(a, b value) kind {
	if a.kind != fieldKind || b.kind != fieldKind {
		return min(a.kind, b.kind)
	}
	for _, candidate := range [...]kind{numberKind, dateKind} {
		x, firstIs := r.as(candidate, a)
		y, secondIs := r.as(candidate, b)
		if firstIs && secondIs && max(x.kind, y.kind) == candidate {
			return candidate
		}
	}
	return textKind
}

// equal is false, and no error, for values of different kinds.
func (r *Row) equal(a, b value) bool {
	common := r.commonKind(a, b)
	if common == nilKind {
		return a.isNil() && b.isNil()
	}
	x, firstIs := r.as(common, a)
	y, secondIs := r.as(common, b)
	if common == dateKind && (!firstIs || !secondIs) { // 31/12/2026 may well be the date that is meant
		r.must(common, a)
		r.must(common, b)
	}
	return firstIs && secondIs && x.kind == y.kind && compare(x, y) == 0
}

// order compares two values. Nothing is less or greater than nil.
func (r *Row) order(a, b value) (order int, ordered bool) {
	if a.isNil() || b.isNil() {
		return 0, false
	}
	common := r.commonKind(a, b)
	x, y := r.must(common, a), r.must(common, b)
	return compare(x, y), x.kind == common && y.kind == common
}

func compare(a, b value) int {
	if a.kind == textKind {
		return bytes.Compare(a.text, b.text)
	}
	order := cmp.Or(cmp.Compare(a.number, b.number), a.nanos-b.nanos)
	if order == 0 && math.Abs(a.number) >= 1<<53 {
		x, _, firstIs := edgeio.ParseInteger(a.text)
		y, _, secondIs := edgeio.ParseInteger(b.text)
		if firstIs && secondIs {
			return cmp.Compare(x, y) // they have one sign
		}
	}
	return order
}
