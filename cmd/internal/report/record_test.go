package report

import (
	"encoding/json"
	"fmt"
	"testing"
	"unicode/utf8"
)

func FuzzRecord(f *testing.F) {
	f.Add("id", "k1")
	f.Add(`a"b\`, `", "x": [}\`)
	f.Add("", "]\n:")
	f.Fuzz(func(t *testing.T, name, text string) {
		spelt := func(value any) []byte {
			data, _ := json.Marshal(value)
			return data
		}
		Record([]byte(text)) // whatever it is given, it ends
		list := spelt([]string{text, name})
		got := Record(fmt.Appendf(nil, `{%s:%s,"list":%s,"n":-1.5}`, spelt(name), spelt(text), list))
		if want := fmt.Sprintf("%s=%s  list=%s  n=-1.5", name, spelt(text), list); got != want && utf8.ValidString(name) {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
