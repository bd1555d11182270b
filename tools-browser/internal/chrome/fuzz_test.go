package chrome

import (
	"strings"
	"testing"

	"example.com/toolports.git/tools-browser/internal/cdp"
)

func FuzzParseKeys(f *testing.F) {
	for _, text := range []string{"Control+a Delete", "shift+Tab", "Control++", "+", " ", "Alt+", "語"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		keys, _ := ParseKeys(text)
		for _, key := range keys {
			if key.name == "" || key.modifiers&^shift != 0 && key.text != "" {
				t.Errorf("%q gave %+v", text, key)
			}
		}
	})
}

// A page chooses the arguments of console.log.
func FuzzConsole(f *testing.F) {
	f.Add([]byte(`{"type":"error","args":[{"type":"string","value":"%c%s at 100% %"},{"type":"string","value":"color:red"},{"type":"number","value":1}]}`))
	f.Add([]byte(`{"exceptionDetails":{"text":"Uncaught","exception":{"type":"object","subtype":"array","preview":{"overflow":true}}}}`))
	f.Fuzz(func(t *testing.T, params []byte) {
		tab := &Tab{browser: new(Browser)}
		tab.log(message(cdp.Event{Params: params}))
		if kept := strings.Join(tab.browser.news.Lines, ""); len(kept) > 3*maxNewsBytes {
			t.Errorf("%d bytes come unasked", len(kept))
		}
	})
}
