package completions

import (
	"strings"
	"testing"
)

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{`{"a": 1}`, `{"a": `, `null`, `"{}"`, `{"malformed_arguments":"{}"}`, "<x>\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sent string) {
		held := WrapArguments(sent)
		if !isObject(held) || WrapArguments(held) != held {
			t.Fatalf("%q is held as %q", sent, held)
		}
		got := string(UnwrapArguments(held))
		if isObject(got) && got != held {
			t.Errorf("%q hides the object %q", held, got)
		}
		if sent == strings.ToValidUTF8(sent, "") && sent != "" && !isObject(sent) && got != sent {
			t.Errorf("%q came back as %q", sent, got)
		}
	})
}
