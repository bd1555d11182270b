// Package stream splits a program's output into records, in bounded memory.
package stream

import "bytes"

// Records is a writer that calls Each for every record, without its separator.
type Records struct {
	Separator byte
	// Max is the most bytes to keep of a record. Each is told how many were cut.
	Max  int
	Each func(record string, cut int)

	pending []byte
	cut     int
}

// Write never fails.
func (r *Records) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		part, after, ended := bytes.Cut(rest, []byte{r.Separator})
		keep := min(len(part), r.Max-len(r.pending))
		r.pending, r.cut, rest = append(r.pending, part[:keep]...), r.cut+len(part)-keep, after
		if ended {
			r.emit()
		}
	}
	return len(p), nil
}

// Flush passes on a last record that had no separator, and reports whether there was one.
func (r *Records) Flush() bool {
	unended := len(r.pending) > 0
	if unended {
		r.emit()
	}
	return unended
}

func (r *Records) emit() {
	r.Each(string(r.pending), r.cut)
	r.pending, r.cut = r.pending[:0], 0
}
