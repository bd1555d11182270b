package looptest

import (
	"net/http"
	"strings"
	"testing"
)

func TestServerReportsDepartures(t *testing.T) {
	const good = `[{"b":2,"a":1},"next"]`
	for fault, bodies := range map[string][]string{
		"":                 {good},
		"lacks":            {`[{"a":1},"next"]`},
		"too early":        {`["next",{"a":1,"b":2}]`},
		"never came":       {},
		"after the script": {good, good},
	} {
		server := NewServer(Step{Want: []string{`{"a": 1, "b": 2}`, `"next"`}, Reply: "{}"})
		for _, body := range bodies {
			res, err := http.Post(server.URL, "application/json", strings.NewReader(body))
			if err != nil {
				t.Fatal(err)
			}
			res.Body.Close()
		}
		if err := server.Close(); (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
			t.Errorf("%q gave %v, want %q", bodies, err, fault)
		}
	}
}
