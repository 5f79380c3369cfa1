package splice_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/qualimaster/qualimaster/engine/yamldoc/splice"
)

func read(t *testing.T, text string) splice.Tree {
	t.Helper()
	v, err := splice.Read("qm.yaml", text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return v
}

// Each case gives a text, and the same as a careful person would edit it. The splicer gets only the value of that.
func TestAnEditTouchesOnlyWhatChanges(t *testing.T) {
	for name, c := range map[string][2]string{
		"a value":            {"# top\na:   1   # one\nb: 'x'\n", "# top\na:   2   # one\nb: 'x'\n"},
		"in a flow":          {"n:  { a: 1,  b: [x, y] } # c\n", "n:  { a: 1,  b: [x, z] } # c\n"},
		"added to a flow":    {"n: {a: 1}\n", "n: {z: 0, a: 1, b: \"x, y\"}\n"},
		"gone from a flow":   {"n: {a: 1, b: 2, c: 3, d: 4}\n", "n: {b: 2, c: 3}\n"},
		"a flow over lines":  {"n: {\n  a: 1, # one\n  b: 2,\n}\n", "n: {\n  a: 1, # one\n  b: 2,\n  c: 3,\n}\n"},
		"added to a block":   {"n:\n    a: 1 # one\n# next\nm: 2\n", "n:\n    a: 1 # one\n    b: {c: d}\n# next\nm: 2\n"},
		"gone from a block":  {"n:\n  # about\n  a: 1 # one\n  b: 2\n\n  c: 3\n", "n:\n  # about\n  b: 2\n"},
		"a pipeline":         {"p:\n  a: 1\n", "p:\n  a: 1\n\n  b:\n    nodes:\n      src: {source: x, with: {n: 1}}\n"},
		"filled":             {"n: {}\nm: # none\n", "n:\n  a: {b: c}\nm: 1 # none\n"},
		"a block list":       {"l:\n- a # one\n- b\nm: 1\n", "l:\n- a # one\n- c\n- d\nm: 1\n"},
		"long scalars":       {"a: |\n  # text\n  b: c\nd: one\n  two\ne: 1\n", "a: |\n  # text\n  b: c\nd: one\n  two\ne: 2\n"},
		"Windows":            {"\ufeff---\r\né: 1\r\n", "\ufeff---\r\né: 2\r\n\r\nb: 3\r\n"},
		"no last line end":   {"a: 1", "a: 2"},
		"only a comment":     {"# none\n", "# none\na: 1\n"},
		"an alias stays":     {"a: &x {k: 1}\nb: *x\nc: 1\n", "a: &x {k: 1}\nb: *x\nc: 2\n"},
		"its anchor changes": {"a: &x {k: 1}\nb: *x\n", "a: &x {k: 2}\nb: {k: 1}\n"},
		"its anchor goes":    {"a: &x {k: 1}\nb: *x\n", "b: {k: 1}\n"},
		"a merge stays":      {"a: &x {k: 1, l: 2}\nb: {<<: *x, l: 3}\n", "a: &x {k: 1, l: 2}\nb: {<<: *x, l: 4}\n"},
		"a merged key goes":  {"a: &x {k: 1, l: 2}\nb: {<<: *x}\n", "a: &x {k: 1, l: 2}\nb: {l: 2}\n"},
	} {
		got, err := splice.Into("qm.yaml", c[0], read(t, c[1]))
		if diff := cmp.Diff(c[1], got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestARenamedEntryKeepsItsLayout(t *testing.T) {
	const text = "old:\n  # inside\n  a:   1\n"
	want := read(t, text)
	want.Children[0].Key, want.Children[0].Was = "new", "old"
	if got, err := splice.Into("qm.yaml", text, want); got != strings.Replace(text, "old", "new", 1) {
		t.Errorf("got %q, %v", got, err)
	}
	want.Children = append(want.Children, want.Children[0])
	if _, err := splice.Into("qm.yaml", text, want); err == nil || !strings.Contains(err.Error(), "twice") {
		t.Errorf("a repeated key gives %v", err)
	}
}

const intricate = `%YAML 1.2
---
# c1
types: # c2
  "a tick": &tick {symbol: string, 'it''s': [float], time: timestamp}  # c3

  # c4
  other:
    <<: *tick
    more: int
families:
    f:
        doc: >-
            Folded, with # and
            key: like text.
        input: *tick
        key:
        - symbol # c5
        # c6
        - time
        empty:
        members: {
          a: {plugin: ./a},   # c7
          # c8
          b: {valid_when: "x: \"y\""}
        }
list:
  - k: v
    l: w
  - [1, 2]
# c9
`

var awkward = []string{
	"x", "", " ", "null", "~", "a: b", "a #b", "#", "- a", "-1", "f(a, b)", "f(", "[x]", "{", "*a", "&a", "!a", "a\nb", "\t", `"`, "'", `\`, "é<b>", "<<", "a:",
	"price > 0 and -x < 1", "http://a:1/b?c=d", "---", "...", "|", "%", "? a", "\u2028", "\x00", "\u00a0", "0x1F", "1e3", "true", "a  b",
}

func randomValue(r *rand.Rand, depth int) splice.Tree {
	v := splice.Tree{Shape: []splice.Shape{splice.Text, splice.Text, splice.Empty, splice.List, splice.Mapping, splice.Mapping}[r.IntN(6-min(3, depth))]}
	if v.Shape == splice.Text {
		v.Text = awkward[r.IntN(len(awkward))]
	}
	for i := r.IntN(4); i > 0 && (v.Shape == splice.List || v.Shape == splice.Mapping); i-- {
		v.Children = append(v.Children, randomChild(r, v, depth+1))
	}
	return v
}

func randomChild(r *rand.Rand, of splice.Tree, depth int) splice.Tree {
	child := randomValue(r, depth)
	if of.Shape == splice.Mapping {
		child.Key = freeKey(r, of)
	}
	return child
}

func freeKey(r *rand.Rand, of splice.Tree) string {
	key := awkward[r.IntN(len(awkward))]
	for key == "" || of.Get(key).Shape != "" {
		key += fmt.Sprint(r.IntN(10))
	}
	return key
}

// mutate makes one edit somewhere, and reports whether that may take comments with it.
func mutate(r *rand.Rand, v *splice.Tree) (removes bool) {
	count := len(v.Children)
	if count == 0 {
		return false
	}
	at := r.IntN(count)
	child := &v.Children[at]
	switch choice := r.IntN(6); {
	case len(child.Children) > 0 && r.IntN(4) > 0:
		return mutate(r, child)
	case choice == 0:
		v.Children = slices.Delete(v.Children, at, at+1)
		return true
	case choice == 1:
		v.Children = slices.Insert(v.Children, r.IntN(count+1), randomChild(r, *v, 0))
	case choice == 2:
		other := &v.Children[r.IntN(count)]
		*child, *other = *other, *child
	case choice == 3 && v.Shape == splice.Mapping && child.Was == "":
		child.Was, child.Key = child.Key, freeKey(r, *v)
	default:
		next := randomValue(r, 0)
		removes = len(child.Children) > 0 || v.Shape == splice.List
		next.Key, next.Was = child.Key, child.Was
		*child = next
	}
	return removes
}

func samples(t testing.TB) []string {
	paths, _ := filepath.Glob("../../../examples/*/qm.yaml")
	if len(paths) == 0 {
		t.Fatal("there are no examples")
	}
	texts := slices.Repeat([]string{intricate}, len(paths))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	return texts
}

var comment = regexp.MustCompile(`(?m)# c\d$|^# .*`)

func TestRandomEditsReadBackAndKeepComments(t *testing.T) {
	texts := samples(t)
	for seed := range 300 {
		r, text := rand.New(rand.NewPCG(uint64(seed), 1)), texts[seed%len(texts)]
		// The result of one round is edited again, so the splicer also meets what it writes.
		for range 2 {
			want, removes := read(t, text), false
			for range 1 + r.IntN(3) {
				removes = mutate(r, &want) || removes
			}
			got, err := splice.Into("qm.yaml", text, want)
			if err != nil || !read(t, got).Equal(want) {
				t.Fatalf("seed %d: %v\n%s\nshould read as %+v", seed, err, text, want)
			}
			for _, kept := range comment.FindAllString(text, -1) {
				if !removes && !strings.Contains(got, kept) {
					t.Fatalf("seed %d: %q is lost:\n%s", seed, kept, cmp.Diff(text, got))
				}
			}
			text = got
		}
	}
}

func FuzzInto(f *testing.F) {
	for i, text := range slices.Compact(samples(f)) {
		f.Add(text, uint64(i))
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		want, err := splice.Read("qm.yaml", text)
		if err != nil || len(text) > 4096 {
			return
		}
		if same, err := splice.Into("qm.yaml", text, want); same != text {
			t.Fatalf("without an edit it becomes %q, %v", same, err)
		}
		mutate(rand.New(rand.NewPCG(seed, 1)), &want)
		got, err := splice.Into("qm.yaml", text, want)
		if err == nil && !read(t, got).Equal(want) || err != nil && !errors.Is(err, splice.ErrUnknownLayout) && !strings.Contains(err.Error(), "deep") {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
