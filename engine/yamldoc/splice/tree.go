// Package splice edits a YAML file in place: it rewrites the values that change, and no other byte.
package splice

import (
	"slices"

	"github.com/qualimaster/qualimaster/engine/yamldoc"
)

// Shape is the kind of a Tree.
type Shape string

// The shapes.
const (
	Empty   Shape = "empty"
	Text    Shape = "text"
	List    Shape = "list"
	Mapping Shape = "mapping"
)

// Tree is a part of a document, with its aliases and merge keys resolved.
type Tree struct {
	Key      string `json:"key,omitempty" doc:"What it stands under, in a mapping."`
	Was      string `json:"was,omitempty" doc:"The key that it has in the file, if it is being renamed."`
	Shape    Shape  `json:"shape" enum:"empty,text,list,mapping"`
	Text     string `json:"text,omitempty"`
	Children []Tree `json:"children,omitempty" nullable:"false" doc:"The items or entries, in order."`
}

// TreeOf returns a tree without its places.
func TreeOf(n *yamldoc.Node) Tree {
	v := Tree{Shape: [...]Shape{yamldoc.Null: Empty, yamldoc.Scalar: Text, yamldoc.List: List, yamldoc.Mapping: Mapping}[n.Kind]}
	if v.Shape == Text {
		v.Text = n.Text
	}
	for _, child := range n.Children {
		value := TreeOf(child)
		if v.Shape == Mapping {
			value.Key = child.Key
		}
		v.Children = append(v.Children, value)
	}
	return v
}

// Equal reports whether two values say the same, whatever they stand under.
func (v Tree) Equal(other Tree) bool {
	return v.Shape == other.Shape && v.Text == other.Text && slices.EqualFunc(v.Children, other.Children, sameEntry)
}

func sameEntry(a, b Tree) bool { return a.Key == b.Key && a.Equal(b) }

// Get returns a mapping's value for a key. It has no shape if there is none.
func (v Tree) Get(key string) Tree {
	if at := v.index(key); at >= 0 && v.Shape == Mapping {
		return v.Children[at]
	}
	return Tree{}
}

func (v Tree) index(key string) int {
	return slices.IndexFunc(v.Children, func(child Tree) bool { return child.Key == key })
}
