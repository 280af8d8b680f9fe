package where

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

func binary(name string, left, right node) node {
	switch name {
	case "&&", "and":
		return func(r *Row) value { return boolean(r.truth(left(r)) && r.truth(right(r))) }
	case "||", "or":
		return func(r *Row) value { return boolean(r.truth(left(r)) || r.truth(right(r))) }
	case "==":
		return func(r *Row) value { return boolean(r.equal(left(r), right(r))) }
	case "!=":
		return not(binary("==", left, right))
	case "<":
		return comparison(left, right, func(order int) bool { return order < 0 })
	case "<=":
		return comparison(left, right, func(order int) bool { return order <= 0 })
	case ">":
		return binary("<", right, left)
	case ">=":
		return binary("<=", right, left)
	case "contains":
		return textTest(left, right, bytes.Contains)
	case "startsWith":
		return textTest(left, right, bytes.HasPrefix)
	case "endsWith":
		return textTest(left, right, bytes.HasSuffix)
	case "+":
		return arithmetic(left, right, func(a, b value) value { return float(a.number + b.number) })
	case "-":
		return arithmetic(left, right, subtract)
	case "*":
		return arithmetic(left, right, func(a, b value) value { return float(a.number * b.number) })
	case "/":
		return arithmetic(left, right, func(a, b value) value { return float(a.number / b.number) })
	case "**", "^":
		return arithmetic(left, right, func(a, b value) value { return float(math.Pow(a.number, b.number)) })
	case "%":
		return arithmetic(left, right, remainder)
	case "??":
		return func(r *Row) value {
			if first := left(r); !first.isNil() {
				return first
			}
			return right(r)
		}
	}
	fault.Throw(fmt.Errorf("the operator %s is not available", name))
	return nil
}

func not(operand node) node {
	return func(r *Row) value { return boolean(!r.truth(operand(r))) }
}

func comparison(left, right node, holds func(order int) bool) node {
	return func(r *Row) value {
		order, ordered := r.order(left(r), right(r))
		return boolean(ordered && holds(order))
	}
}

func textTest(left, right node, holds func(a, b []byte) bool) node {
	return func(r *Row) value {
		return boolean(holds(r.must(textKind, left(r)).text, r.must(textKind, right(r)).text))
	}
}

func matches(operand node, pattern string) node {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		fault.Throw(fmt.Errorf("%s is not a regular expression", edgeio.Quote(pattern)))
	}
	return func(r *Row) value { return boolean(compiled.Match(r.must(textKind, operand(r)).text)) }
}

// arithmetic gives nil if either side is nil.
func arithmetic(left, right node, apply func(a, b value) value) node {
	return func(r *Row) value {
		a, b := r.must(numberKind, left(r)), r.must(numberKind, right(r))
		if a.isNil() || b.isNil() {
			return value{}
		}
		return apply(a, b)
	}
}

func float(number float64) value {
	if math.IsNaN(number) {
		return value{}
	}
	return value{kind: numberKind, number: number}
}

// subtract keeps the digits of a large negative literal, which is parsed as zero less a number.
func subtract(a, b value) value {
	difference := float(a.number - b.number)
	if a.number == 0 && b.number >= 1<<53 {
		difference.text = append([]byte("-"), b.text...)
	}
	return difference
}

// remainder is exact for 64-bit integers, so that hashes can be sampled.
func remainder(a, b value) value {
	dividend, negative, plain := edgeio.ParseInteger(a.text)
	divisor := uint64(min(math.Abs(b.number), 1<<53))
	switch {
	case !plain || divisor == 0 || float64(divisor) != math.Abs(b.number):
		return float(math.Mod(a.number, b.number))
	case negative:
		return float(-float64(-dividend % divisor))
	}
	return float(float64(dividend % divisor))
}

// functions are those of expr-lang's that make sense on one field. Each gives nil for nil.
var functions = map[string]struct {
	takes kind
	apply func(value) value
}{
	"date":   {dateKind, func(v value) value { return v }},
	"float":  {numberKind, func(v value) value { return v }},
	"string": {textKind, func(v value) value { return v }},
	"int":    {numberKind, onNumber(math.Trunc)},
	"abs":    {numberKind, onNumber(math.Abs)},
	"floor":  {numberKind, onNumber(math.Floor)},
	"ceil":   {numberKind, onNumber(math.Ceil)},
	"round":  {numberKind, onNumber(math.Round)},
	"lower":  {textKind, onText(bytes.ToLower)},
	"upper":  {textKind, onText(bytes.ToUpper)},
	"trim":   {textKind, onText(bytes.TrimSpace)},
	"len":    {textKind, func(v value) value { return float(float64(utf8.RuneCount(v.text))) }},
}

func onNumber(apply func(float64) float64) func(value) value {
	return func(v value) value {
		if result := apply(v.number); result != v.number {
			return float(result)
		}
		return v // with its digits
	}
}

func onText(apply func([]byte) []byte) func(value) value {
	return func(v value) value { return value{kind: textKind, text: apply(v.text)} }
}

func call(name string, argument node) node {
	function, known := functions[name]
	if !known {
		fault.Throw(fmt.Errorf("there is no function %s, only %s", edgeio.Quote(name), strings.Join(slices.Sorted(maps.Keys(functions)), ", ")))
	}
	return func(r *Row) value {
		converted := r.must(function.takes, argument(r))
		if converted.isNil() {
			return converted
		}
		return function.apply(converted)
	}
}
