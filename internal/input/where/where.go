// Package where compiles a filter on rows, written in expr-lang's syntax, and applies it to fields of
// text.  It uses that library's lexer and its table of operators, but not its parser or its machine. Those
// look methods up by name, so the linker would keep every exported method in the program: 6 MiB more of
// resident code for every command. It may import edgeio, number, option and what lies below them.
package where

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/parser/operator"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/option"
)

// maxTokens bounds the depth of recursion.
const maxTokens = 20_000

// A Filter is a compiled expression. Many goroutines may use it at once.
type Filter struct {
	// Names are the columns that it reads.
	Names []string
	root  node
}

// A Row has a field for each of a Filter's Names.
type Row struct {
	Fields      [][]byte
	DecimalMark byte
	// err is the first fault that evaluation met.
	err error
}

// A node evaluates one part of an expression.
type node func(*Row) value

// Passes evaluates the filter. A field that does not suit it gives an error that makes a bad row.
func (f *Filter) Passes(row *Row) (bool, error) {
	row.err = nil
	passes := row.truth(f.root(row))
	return passes, row.err
}

// Compile reads an expression.
func Compile(expression string) (_ *Filter, err error) {
	tokens, err := lexer.Lex(file.NewSource(expression))
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		err = errors.New(syntax.Message)
	}
	if err == nil && len(tokens) > maxTokens {
		err = fmt.Errorf("it exceeds the limit of %d words", maxTokens)
	}
	p := parser{tokens: tokens}
	if err == nil {
		err = p.parse()
	}
	if err != nil {
		return nil, fault.Invalid("%s %s cannot be read: %v", option.Where, edgeio.Quote(expression), err)
	}
	return &p.filter, nil
}

// A parser climbs precedences. It throws its errors.
type parser struct {
	tokens []lexer.Token
	filter Filter
}

func (p *parser) parse() (err error) {
	defer fault.Catch(&err)
	p.filter.root = p.expression(0)
	if p.peek().Kind != lexer.EOF {
		unexpected(p.peek())
	}
	return nil
}

func (p *parser) peek() lexer.Token {
	if len(p.tokens) == 0 {
		return lexer.Token{Kind: lexer.EOF}
	}
	return p.tokens[0]
}

func (p *parser) next() lexer.Token {
	token := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

// accept takes the next token if it is the given operator or bracket.
func (p *parser) accept(mark string) bool {
	found := p.peek().Is(lexer.Operator, mark) || p.peek().Is(lexer.Bracket, mark)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(mark string) {
	if !p.accept(mark) {
		unexpected(p.peek())
	}
}

func unexpected(token lexer.Token) {
	switch {
	case token.Kind == lexer.EOF:
		fault.Throw(errors.New("it ends too soon"))
	case token.Is(lexer.Operator, "="):
		fault.Throw(errors.New("write == to compare"))
	case token.Is(lexer.Identifier, "AND", "OR", "NOT", "IN"):
		fault.Throw(fmt.Errorf("write %s in lower case", token.Value))
	}
	fault.Throw(fmt.Errorf("%s is unexpected", edgeio.Quote(token.Value)))
}

// expression reads operands that are joined by operators of at least the given precedence.
func (p *parser) expression(least int) node {
	left := p.operand()
	var compared node // the right side of the comparison before, as in 1 < x < 5
	for p.peek().Kind == lexer.Operator {
		name, length := p.peek().Value, 1
		negated := name == "not" && len(p.tokens) > 1 && operator.AllowedNegateSuffix(p.tokens[1].Value)
		if negated {
			name, length = p.tokens[1].Value, 2
		}
		op, known := operator.Binary[name]
		if !known || op.Precedence < least {
			break
		}
		p.tokens = p.tokens[length:]
		next := op.Precedence
		if op.Associativity == operator.Left {
			next++
		}
		var right node
		switch {
		case name == "in":
			left = p.membership(left)
		case name == "matches":
			left = matches(left, p.text())
		case compared != nil && operator.IsComparison(name):
			right = p.expression(next)
			left = binary("&&", left, binary(name, compared, right))
		default:
			right = p.expression(next)
			left = binary(name, left, right)
		}
		if negated {
			left = not(left)
		}
		compared = nil
		if operator.IsComparison(name) {
			compared = right
		}
	}
	return left
}

// membership reads what follows "in": a list, or a range such as 1..5.
func (p *parser) membership(item node) node {
	if !p.accept("[") {
		bound := operator.Binary[".."].Precedence + 1
		low := p.expression(bound)
		p.expect("..")
		return binary("&&", binary(">=", item, low), binary("<=", item, p.expression(bound)))
	}
	var list []node
	for !p.accept("]") {
		list = append(list, binary("==", item, p.expression(0)))
		if !p.peek().Is(lexer.Bracket, "]") {
			p.expect(",")
		}
	}
	return func(r *Row) value {
		return boolean(slices.ContainsFunc(list, func(equals node) bool { return r.truth(equals(r)) }))
	}
}

func (p *parser) text() string {
	token := p.next()
	if token.Kind != lexer.String {
		unexpected(token)
	}
	return token.Value
}

func (p *parser) operand() node {
	token := p.next()
	switch {
	case token.Kind == lexer.Number:
		return constant(numberLiteral(token.Value))
	case token.Kind == lexer.String:
		return constant(textLiteral(token.Value))
	case token.Kind == lexer.Identifier:
		return p.named(token.Value)
	case token.Is(lexer.Bracket, "("):
		inner := p.expression(0)
		p.expect(")")
		return inner
	case token.Is(lexer.Operator, "not", "!"):
		return not(p.expression(operator.Unary[token.Value].Precedence))
	case token.Is(lexer.Operator, "-", "+"):
		return binary(token.Value, constant(numberLiteral("0")), p.expression(operator.Unary[token.Value].Precedence))
	}
	unexpected(token)
	return nil
}

// named reads what starts with a name: a constant, a call, or a column, as a.b or as $env["a b"].
func (p *parser) named(name string) node {
	switch {
	case name == "true", name == "false":
		return constant(boolean(name == "true"))
	case name == "nil":
		return constant(value{})
	case p.accept("("):
		argument := p.expression(0)
		p.expect(")")
		return call(name, argument)
	case name == "$env":
		p.expect("[")
		name = p.text()
		p.expect("]")
	}
	for p.accept(".") {
		name += "." + p.next().Value
	}
	if !slices.Contains(p.filter.Names, name) {
		p.filter.Names = append(p.filter.Names, name)
	}
	index := slices.Index(p.filter.Names, name)
	return func(r *Row) value { return value{kind: fieldKind, text: r.Fields[index]} }
}
