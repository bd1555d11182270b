package mcptools

import (
	"net/http"
	"slices"
	"time"
)

// writePiece is how much of an answer a client must take within each timeout.
const writePiece = 16 << 10

// An answerWriter is the ResponseWriter of one request. It puts in the call's
// images, and gives up on a client that has stopped reading. A host's own
// ResponseWriter may have no deadlines, and then its limits hold.
type answerWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	carrier *carrier
	timeout time.Duration
}

func newAnswerWriter(w http.ResponseWriter, c *carrier, timeout time.Duration) *answerWriter {
	return &answerWriter{ResponseWriter: w, control: http.NewResponseController(w), carrier: c, timeout: timeout}
}

// Unwrap is for [http.ResponseController].
func (w *answerWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *answerWriter) Write(message []byte) (int, error) {
	defer w.stopClock()
	if err := w.carrier.write(writerFunc(w.writePieces), message); err != nil {
		w.carrier.cancel()
		return 0, err
	}
	return len(message), nil
}

func (w *answerWriter) writePieces(data []byte) (int, error) {
	for piece := range slices.Chunk(data, writePiece) {
		w.startClock()
		if _, err := w.ResponseWriter.Write(piece); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// FlushError is for [http.ResponseController].
func (w *answerWriter) FlushError() error {
	w.startClock()
	defer w.stopClock()
	return w.control.Flush()
}

// finish bounds what net/http still has to write once the handler has returned.
func (w *answerWriter) finish() { w.startClock() }

func (w *answerWriter) startClock() { _ = w.control.SetWriteDeadline(time.Now().Add(w.timeout)) }

// stopClock lets a stream be quiet for as long as its call runs.
func (w *answerWriter) stopClock() { _ = w.control.SetWriteDeadline(time.Time{}) }

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
