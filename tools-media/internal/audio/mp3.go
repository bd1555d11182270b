package audio

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// An mp3 keeps only the frames of sound. A part's tags, and its frame that states its
// length, would be false of the whole.
type mp3 struct {
	frames  [][]byte
	rate    int
	samples int
}

// A frame is described by its first four bytes.
type frame struct{ size, samples, rate, sideBytes int }

// readFrame returns the zero frame unless data begins with the header of one in Layer III.
func readFrame(data []byte) frame {
	if len(data) < 4 || data[0] != 0xff || data[1]&0xe6 != 0xe2 {
		return frame{}
	}
	version, mono := data[1]>>3&3, data[3]>>6 == 3
	rate := [4]int{44100, 48000, 32000}[data[2]>>2&3]
	kilobits := [16]int{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}[data[2]>>4]
	f := frame{samples: 1152, sideBytes: 32}
	if mono {
		f.sideBytes = 17
	}
	if version != 3 { // MPEG-2 halves the rates, and MPEG-2.5 quarters them
		rate = [4]int{0: rate / 4, 2: rate / 2}[version]
		kilobits = [16]int{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}[data[2]>>4]
		f.samples, f.sideBytes = 576, f.sideBytes/2+1
	}
	if rate == 0 || kilobits == 0 {
		return frame{}
	}
	f.rate, f.size = rate, f.samples/8*kilobits*1000/rate+int(data[2]>>1&1)
	return f
}

func (m *mp3) Add(file []byte) error {
	if len(file) >= 10 && string(file[:3]) == "ID3" {
		size := 10 + int(file[6])<<21 + int(file[7])<<14 + int(file[8])<<7 + int(file[9])
		file = file[min(size, len(file)):]
	}
	before := len(m.frames)
	for f := readFrame(file); f.size > 0 && f.size <= len(file); f = readFrame(file) {
		body := file[:f.size]
		file = file[f.size:]
		if m.rate != 0 && f.rate != m.rate {
			return notAudio("MP3")
		}
		tag := body[min(4+f.sideBytes, len(body)):]
		if len(m.frames) == before && (bytes.HasPrefix(tag, []byte("Xing")) || bytes.HasPrefix(tag, []byte("Info"))) {
			continue
		}
		m.frames, m.rate, m.samples = append(m.frames, body), f.rate, m.samples+f.samples
	}
	// What may follow the frames is a tag, or one that is cut short.
	const mostTrailing = 2048
	if len(m.frames) == before || len(file) > mostTrailing {
		return notAudio("MP3")
	}
	return nil
}

// File begins with a frame that counts the others. Without it, a player guesses the
// length from the first frame's bit rate.
func (m *mp3) File() []byte {
	const noChecksum, bitRate, hasCount = 1, 9 << 4, 1
	first := m.frames[0]
	header := []byte{first[0], first[1] | noChecksum, first[2]&0x0c | bitRate, first[3]}
	f := readFrame(header)
	summary := slices.Concat(header, make([]byte, f.sideBytes), []byte("Xing"), []byte{0, 0, 0, hasCount})
	summary = binary.BigEndian.AppendUint32(summary, uint32(len(m.frames)))
	summary = append(summary, make([]byte, f.size-len(summary))...)
	return slices.Concat(append([][]byte{summary}, m.frames...)...)
}

func (m *mp3) Seconds() float64 { return float64(m.samples) / float64(m.rate) }
