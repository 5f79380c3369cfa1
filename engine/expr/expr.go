// Package expr checks an expression's types once, and evaluates it a column at a time.
package expr

import (
	"fmt"

	"github.com/qualimaster/qualimaster/engine/record"
)

// The limits of one expression.
const (
	maxLength     = 100_000 // characters
	maxNesting    = 500
	maxOperations = 2000
)

// Input is the record that an expression reads.
type Input struct {
	// Name stands for the record in messages.
	Name   string
	Schema record.Schema
}

// Error is a mistake in an expression.
type Error struct {
	// Offset counts the characters of the source that come before the mistake.
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

func errorAt(offset int, format string, args ...any) error {
	return &Error{Offset: offset, Message: fmt.Sprintf(format, args...)}
}

// Program is a checked expression over the fields of a record. It is safe to share;
// an Evaluator runs it.
type Program struct {
	Type record.Type

	source string
	root   *node
}

// Compile checks an expression. Its error is an *Error.
func Compile(source string, in Input) (*Program, error) {
	return newChecker(source, in, nil).compile()
}

// FieldOf returns the program that gives one field as it is.
func FieldOf(in Input, index int) *Program {
	field := in.Schema[index]
	return newProgram(field.Name, fieldNode(field, index))
}

func newProgram(source string, root *node) *Program {
	if root.constant != nil && root.typ == record.String {
		root = operation("+", record.String, join, root) // a result needs every row spelt out
	}
	return &Program{Type: root.typ, source: source, root: root}
}

// Field returns the index of the field that the program gives, if that is all it does.
func (p *Program) Field() (index int, ok bool) { return p.root.column, p.root.isColumn() }

// String returns the source that the program came from.
func (p *Program) String() string { return p.source }

// MarshalText returns the same.
func (p *Program) MarshalText() ([]byte, error) { return []byte(p.source), nil }
