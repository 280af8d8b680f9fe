package where

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ooc/ooc/internal/fault"
)

var fields = map[string]string{
	"n": "10", "m": "9", "s": "Wire", "empty": "", "na": "NA", "flag": "True", "a b": "1", "a.b": "2", "hash": "18446744073709551613",
	"low": "-9223372036854775807", "day": "2026-12-01", "at": "2026-12-01 10:00:00+02", "us": "12/01/2026",
}

func evaluate(expression string) (bool, error) {
	filter, err := Compile(expression)
	if err != nil {
		return false, err
	}
	row := Row{DecimalMark: '.'}
	for _, name := range filter.Names {
		row.Fields = append(row.Fields, []byte(fields[name]))
	}
	return filter.Passes(&row)
}

var truths = []string{
	`n > m`, `n > 9.5 && n == 1e1 && n == "10"`, `n < "9"`, `1 + 2 * n == 21`, `-2 ** 2 == -4`, `n - 1 - 1 == 8`, `9 < n <= 10`, `!(1 < n < 5)`,
	`s in ["a", 'Wire']`, `n not in [1, 2,]`, `n in 1..10`, `lower(s) startsWith "wi" and s matches "^W" and len(s) == 4`, `s != 5`,
	`false and true or true`, `flag`, `flag == true`, `empty == nil && empty == "" && na != nil && na == "NA"`, `(empty ?? 3) == 3`,
	`!(empty < 1) && !(na >= 1) && na != 1`, `$env["a b"] + a.b == 3`,
	`hash == 18446744073709551613 && hash != 18446744073709551612 && hash % 10 == 3`, `low > -9223372036854775808`,
	`at > day`, `at == "2026-12-01T08:00:00Z"`, `day == "2026-12-01T00:00"`, `date(day) >= date("2026-11-30")`,
}

func TestExpressions(t *testing.T) {
	for _, expression := range truths {
		is, err := evaluate(expression)
		isNot, _ := evaluate("not (" + expression + ")")
		if !is || isNot || err != nil {
			t.Errorf("%s gave %v, its opposite %v, and %v", expression, is, isNot, err)
		}
	}
}

func TestFaults(t *testing.T) {
	for expression, want := range map[string]string{
		`n = 1`: "true write ==", `n > 1 AND m > 1`: "true lower case", `(n > 1`: "true ends too soon", `s == "a`: "true not terminated",
		`foo(n)`: "true no function", `s matches "("`: "true regular", `n + 1`: "true true or false",
		`s > 1`: "false a number", `us > "2026-01-01"`: "false ISO", `us == "2026-12-01"`: "false ISO",
	} {
		_, err := evaluate(expression)
		refused, cause, _ := strings.Cut(want, " ")
		if err == nil || fmt.Sprint(errors.Is(err, fault.ErrInvalid)) != refused || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v, want %s", expression, err, want)
		}
	}
}

func FuzzExpressions(f *testing.F) {
	for _, expression := range truths {
		f.Add(expression)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		if _, err := evaluate(expression); err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("%q gave %q", expression, err)
		}
	})
}
