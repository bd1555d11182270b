package audio

import (
	"bytes"
	"encoding/binary"
	"slices"
)

var little = binary.LittleEndian

// formatBytes is the least that the chunk "fmt " has.
const formatBytes = 16

type wav struct {
	format  []byte
	samples [][]byte
	size    int
}

func (w *wav) Add(file []byte) error {
	if len(file) < 12 || string(file[:4]) != "RIFF" || string(file[8:12]) != "WAVE" {
		return notAudio("WAV")
	}
	var format []byte
	for rest := file[12:]; len(rest) >= 8; {
		name, stated, body := string(rest[:4]), int64(little.Uint32(rest[4:])), rest[8:]
		// A writer that streams cannot know the length, and states none or far too much.
		size := min(stated, int64(len(body)))
		switch {
		case name == "fmt ":
			format = body[:size]
		case name == "data" && stated == 0:
			return w.add(format, body)
		case name == "data":
			return w.add(format, body[:size])
		}
		rest = body[min(size+size%2, int64(len(body))):]
	}
	return notAudio("WAV")
}

func (w *wav) add(format, samples []byte) error {
	if len(format) < formatBytes || len(format)%2 == 1 || w.format != nil && !bytes.Equal(format, w.format) {
		return notAudio("WAV")
	}
	perSecond, perFrame := little.Uint32(format[8:]), int(little.Uint16(format[12:]))
	if perSecond == 0 || perFrame == 0 {
		return notAudio("WAV")
	}
	samples = samples[:len(samples)-len(samples)%perFrame]
	w.format, w.samples, w.size = format, append(w.samples, samples), w.size+len(samples)
	return nil
}

func (w *wav) File() []byte {
	length := func(n int) []byte { return little.AppendUint32(nil, uint32(n)) }
	padding := make([]byte, w.size%2)
	head := slices.Concat([]byte("WAVEfmt "), length(len(w.format)), w.format, []byte("data"), length(w.size))
	start := [][]byte{[]byte("RIFF"), length(len(head) + w.size + len(padding)), head}
	return slices.Concat(slices.Concat(start, w.samples, [][]byte{padding})...)
}

func (w *wav) Seconds() float64 { return float64(w.size) / float64(little.Uint32(w.format[8:])) }
