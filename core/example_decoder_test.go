package core_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"example.com/toolports.git/core"
)

// midiDecoder describes a MIDI file by its header.
type midiDecoder struct{}

func (midiDecoder) Sniff(head []byte) bool { return bytes.HasPrefix(head, []byte("MThd")) }

func (midiDecoder) Decode(_ context.Context, doc core.Document) (core.Result, error) {
	// It has no pages or entries, so the model is told if it asks for one.
	if err := doc.CheckSelectors("a MIDI file"); err != nil {
		return core.Result{}, err
	}
	var header struct {
		_, _           uint32
		Format, Tracks uint16
	}
	err := binary.Read(io.NewSectionReader(doc.Content, 0, doc.Size), binary.BigEndian, &header)
	if err != nil {
		return core.Result{}, core.Errorf(core.ErrFailed, "the MIDI header is cut short")
	}
	return core.Result{Text: fmt.Sprintf("MIDI format %d, %d tracks", header.Format, header.Tracks)}, nil
}

// A host lists its decoders in the Options of tools-fs or tools-http, which call [core.Decode].
func ExampleDecoder() {
	decoders := []core.Decoder{midiDecoder{}}
	content := []byte("MThd\x00\x00\x00\x06\x00\x01\x00\x04\x01\xe0")
	doc := core.Document{Name: "song.mid", Content: bytes.NewReader(content), Size: int64(len(content))}

	res, handled, err := core.Decode(context.Background(), decoders, content, doc)
	fmt.Println(res.Text, handled, err)

	doc.Pages = "2"
	_, _, err = core.Decode(context.Background(), decoders, content, doc)
	fmt.Println(err)
	// Output:
	// MIDI format 1, 4 tracks true <nil>
	// invalid_input: "song.mid" is a MIDI file, to which pages does not apply here
}
