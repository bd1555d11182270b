package status_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/status"
)

func Example() {
	s, err := status.New(status.Options{Probes: []status.Probe{
		{Topic: "model", Report: func(context.Context) (string, error) { return "small-1", nil }},
		{Topic: "queue", Report: func(context.Context) (string, error) { return "", errors.New("the password is wrong") }},
	}})
	if err != nil {
		log.Fatal(err)
	}
	diagnostics, err := s.Diagnostics(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(diagnostics)
	// Output:
	// model: small-1
	// queue: unknown (failed)
}

func TestTime(t *testing.T) {
	s, err := status.New(status.Options{Timezone: "Africa/Lagos"})
	if err != nil {
		t.Fatal(err)
	}
	tool := s.Tools()[0]
	for input, want := range map[string]string{"": "+01:00 (Africa/Lagos), Unix time", `{"timezone":"Asia/Kolkata"}`: "+05:30", `{"timezone":"/etc/passwd"}`: "invalid_input"} {
		before := time.Now().Unix()
		res, err := tool.Execute(t.Context(), core.Call{Input: []byte(input)})
		if !strings.Contains(res.Text, want) || err == nil && res.Data.(*status.Time).Unix < before {
			t.Errorf("%s: got %+v", input, res)
		}
	}
}
