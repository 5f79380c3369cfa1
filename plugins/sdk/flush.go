package sdk

// Flush emits a batch on an output and empties it, unless it is empty.
func Flush(out Emitter, output int, b *Batch) error {
	if b.Len() == 0 {
		return nil
	}
	defer b.Reset()
	return out.Emit(output, b)
}
