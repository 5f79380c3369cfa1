package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/qualimaster/qualimaster/engine/observe"
)

// skimming decodes a head's version and revision, and a step's time and one pipeline. It finds them by
// searching the text, which is sound as a writer spells them first, and as quotes within strings are escaped.
func skimming(pipeline string) decoder {
	beginning := fmt.Appendf(nil, `{"name":%q,"state":`, pipeline)
	return func(line []byte, into any) error {
		if head, is := into.(*Head); is {
			if err := decodeAfter(line, `{"version":`, &head.Version); err != nil || head.Version != version {
				return err
			}
			return decodeAfter(line, `"capture":{"revision":`, &head.Capture.Revision)
		}
		s := &observe.Snapshot{}
		into.(*Step).Snapshot = s
		if err := decodeAfter(line, `{"snapshot":{"time":`, &s.Time); err != nil || pipeline == "" {
			return err
		}
		at := bytes.Index(line, beginning)
		if at < 0 {
			return nil
		}
		s.Pipelines = make([]observe.Pipeline, 1)
		return decodeAfter(line[at:], "", &s.Pipelines[0])
	}
}

func decodeAfter(line []byte, mark string, into any) error {
	_, rest, found := bytes.Cut(line, []byte(mark))
	if !found {
		return errors.New("it is damaged")
	}
	return json.NewDecoder(bytes.NewReader(rest)).Decode(into)
}
