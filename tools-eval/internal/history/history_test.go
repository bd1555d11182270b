package history

import (
	"strings"
	"testing"
)

// FuzzParse checks that only a cell with a clean end is ever offered for replay.
func FuzzParse(f *testing.F) {
	f.Add(`{"begin":{"number":1}}` + "\n" + `{"change":{"call":1}}` + "\n" + `{"end":{"stopped":true}}` + "\n" + `{"begin":{"number":2,"without":1}}` + "\n" + `{"end":{}}`)
	f.Add(`{"end":{}}` + "\nnull\n" + `{"begin":{}}`)
	f.Fuzz(func(t *testing.T, log string) {
		h := Parse(strings.Split(log, "\n"))
		for _, cell := range h.Finished {
			if cell.End == nil || cell.End.Stopped || cell.Number > h.Last {
				t.Errorf("finished: %+v", cell)
			}
		}
		for _, cell := range h.CutOff {
			if cell.End != nil {
				t.Errorf("cut off: %+v", cell)
			}
		}
	})
}
