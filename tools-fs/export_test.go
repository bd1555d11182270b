package fstools

// Wait returns once the index has recorded all that searches asked it to.
func (x *Index) Wait() { x.shared.Wait() }

// Bytes returns how much the index holds.
func (x *Index) Bytes() int64 { return x.shared.Bytes() }
