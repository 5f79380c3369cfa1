package expr

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

// refusedOperators gives the way out for operators that the parser knows and this language lacks.
var refusedOperators = map[string]string{
	"^":   "write ** for a power",
	"=":   "write == to compare",
	"&":   "write && or and",
	"|":   "write || or or, or call a function as f(x)",
	"??":  "a field always has a value",
	"?.":  "a field always has a value",
	"..":  "write low <= x <= high",
	"::":  "call the function by its name alone",
	";":   "write a single expression",
	"let": `name the value in a map node, or write $env["let"] for a field`,
}

func parse(source string) (ast.Node, error) {
	if utf8.RuneCountInString(source) > maxLength {
		return nil, errorAt(0, "the expression is longer than %d characters; split it over several nodes", maxLength)
	}
	if strings.TrimSpace(source) == "" {
		return nil, errorAt(0, "the expression is empty")
	}
	tokens, err := lexer.Lex(file.NewSource(source))
	if err != nil {
		return nil, syntaxError(err)
	}
	if err := screen([]rune(source), tokens); err != nil {
		return nil, err
	}
	// With every name overridden, the parser gives its own builtins no special syntax.
	config := &conf.Config{Functions: conf.FunctionsTable{}, DisableIfOperator: true}
	for _, token := range tokens {
		if token.Kind == lexer.Identifier {
			config.Functions[token.Value] = nil
		}
	}
	tree, err := parser.ParseWithConfig(source, config)
	if err != nil {
		return nil, syntaxError(err)
	}
	return tree.Node, nil
}

// screen refuses syntax that leaves no trace in the tree. A comment is such: it would make
// a // b quietly mean a.
func screen(source []rune, tokens []lexer.Token) error {
	end, depth := 0, 0
	for _, token := range tokens {
		start := token.From
		if token.Kind == lexer.EOF {
			start = len(source)
		}
		if at := slices.Index(source[min(end, start):start], '/'); at >= 0 {
			return errorAt(end+at, "an expression takes no comments; to divide and round down, write floor(a / b)")
		}
		end = min(token.To, len(source))
		switch {
		case token.Kind == lexer.Operator && refusedOperators[token.Value] != "":
			return errorAt(start, "%q is not supported; %s", token.Value, refusedOperators[token.Value])
		case token.Is(lexer.Bracket, "(", "[", "{"):
			if depth++; depth > maxNesting {
				return tooDeep(start)
			}
		case token.Kind == lexer.Bracket:
			depth--
		}
	}
	return nil
}

func tooDeep(offset int) error {
	return errorAt(offset, "the expression is nested more than %d deep; split it over several nodes", maxNesting)
}

// fromSQL has advice for what a habit of SQL gives.
var fromSQL = map[string]string{
	`unexpected token Identifier("AND")`: "; write and",
	`unexpected token Identifier("OR")`:  "; write or",
	`unexpected token Operator("*")`:     "; to count records, write count()",
}

func syntaxError(err error) error {
	var located *file.Error
	switch {
	case !errors.As(err, &located):
		return errorAt(0, "%v", err)
	case located.Message == "unexpected token EOF":
		return errorAt(located.To, "the expression ends too soon")
	}
	return errorAt(located.From, "%s%s", located.Message, fromSQL[located.Message])
}
