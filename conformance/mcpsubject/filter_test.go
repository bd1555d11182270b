package mcpsubject

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzMessageFilter(f *testing.F) {
	f.Add([]byte("hello\nwait {\"jsonrpc\":\"2.0\",\"id\":1}\r\n{\"level\":1}\n{\"json"), uint8(9))
	f.Fuzz(func(t *testing.T, data []byte, cut uint8) {
		filtered := func(parts ...[]byte) []byte {
			var out bytes.Buffer
			filter := &messageFilter{messages: &out, stray: func(string) {}, unread: func(string) {}}
			for _, part := range parts {
				if n, err := filter.Write(part); n != len(part) || err != nil {
					t.Fatal(n, err)
				}
			}
			return out.Bytes()
		}
		at, whole := min(int(cut), len(data)), filtered(data)
		if split := filtered(data[:at], data[at:]); !bytes.Equal(whole, split) {
			t.Errorf("one write gives %q, and two give %q", whole, split)
		}
		for line := range bytes.Lines(whole) {
			if !json.Valid(line) {
				t.Errorf("%q got through", line)
			}
		}
	})
}
