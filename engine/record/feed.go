package record

import "context"

// Excerpt is a stretch of a stream, as one listener gets it.
type Excerpt struct {
	// Missed counts the records just before it that the listener did not get.
	Missed int64
	// Before is the number of records in the stream before it, the missed ones included.
	Before int64
	// Batch may be empty.
	Batch *Batch
}

// Excerpts is a stream of them. Each is valid until the next call.
type Excerpts interface {
	Next(context.Context) (Excerpt, error)
	Close()
}

// Entry is one record for an application or, if Missed is above 0, the news of a gap.
type Entry struct {
	// Number counts the stream's records from 1. That of a gap is its last record's.
	Number int64
	JSON   []byte
	Missed int64
}
