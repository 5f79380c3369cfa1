package wire

import (
	"bytes"
	"errors"
	"io"
	"net/rpc"
	"time"

	"github.com/hashicorp/go-plugin"

	"github.com/qualimaster/qualimaster/engine/record"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// ConnectorName is the name under which go-plugin dispenses a program's source or sink. Its calls
// overlap, so they take go-plugin's own connection.
const ConnectorName = "connector"

// Connector is what go-plugin serves of sources and sinks. The host's end is an *rpc.Client.
type Connector struct{ Service any }

// Server implements plugin.Plugin.
func (c *Connector) Server(*plugin.MuxBroker) (any, error) { return c.Service, nil }

// Client implements plugin.Plugin.
func (*Connector) Client(_ *plugin.MuxBroker, client *rpc.Client) (any, error) { return client, nil }

// Nothing is the argument or result of a call that has none.
type Nothing = struct{}

// Opening is the part of a connector's opening that crosses.
type Opening struct {
	Connector      string
	IsSink         bool
	Pipeline, Node string
	Records        spec.Port
	With           spec.Values
	From           []byte
	Dir            string
	Account        map[string]string
}

// Reading is the result of a source's Read.
type Reading struct {
	Ended     bool
	Batch     []byte
	Due       time.Time
	Watermark int64
	Rejected  []record.DeadLetter
	Position  []byte
}

// Backlog is the result of a source's Backlog.
type Backlog struct {
	Records int64
	Paced   bool
}

// Packer turns the batches of one port into bytes and back.
type Packer struct {
	codecs []*Codec
	in     bytes.Reader
	reader *Reader
	out    bytes.Buffer
	writer *Writer
	batch  *record.Batch
}

// NewPacker returns a packer for a port's records.
func NewPacker(port spec.Port) *Packer {
	p := &Packer{codecs: NewCodecs([]spec.Port{port}), batch: record.NewBatch(port.Schema)}
	p.reader, p.writer = NewReader(&p.in), NewWriter(&p.out)
	return p
}

// Pack checks a batch, and returns bytes that are the caller's to keep.
func (p *Packer) Pack(b *record.Batch) ([]byte, error) {
	p.out.Reset()
	err := p.codecs[0].Check(b)
	for row := 0; err == nil && row < b.Len(); {
		row, err = p.codecs[0].Write(p.writer, Emit, 0, b, row)
	}
	err = errors.Join(err, p.writer.Flush())
	return bytes.Clone(p.out.Bytes()), err
}

// Unpack returns a checked batch, which is valid until the next call.
func (p *Packer) Unpack(packed []byte) (*record.Batch, error) {
	p.in.Reset(packed)
	p.batch.Reset()
	for {
		frame, err := p.reader.Next()
		if errors.Is(err, io.EOF) {
			return p.batch, nil
		} else if err != nil {
			return nil, err
		}
		piece, err := ReadBatch(p.codecs, frame)
		if err != nil {
			return nil, err
		}
		p.batch.AppendRange(piece, 0, piece.Len())
	}
}
