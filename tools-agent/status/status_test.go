package status_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/status"
)

func Example() {
	s := status.New(status.Options{Probes: []status.Probe{
		{Topic: "model", Report: func(context.Context) (string, error) { return "small-1", nil }},
		{Topic: "queue", Report: func(context.Context) (string, error) { return "", errors.New("the password is wrong") }},
	}})
	fmt.Println(s.Diagnostics(context.Background()))
	// Output: [{model small-1} {queue unknown (failed)}]
}

func TestTime(t *testing.T) {
	tool := status.New(status.Options{Zone: time.FixedZone("Here", 3600)}).Tools()[0]
	for input, want := range map[string]string{"": "+01:00 (Here), Unix time", `{"timezone":"Asia/Kolkata"}`: "+05:30", `{"timezone":"/etc/passwd"}`: "invalid_input"} {
		before := time.Now().Unix()
		res, err := tool.Execute(t.Context(), core.Call{Input: []byte(input)})
		if !strings.Contains(res.Text, want) || err == nil && res.Data.(status.Time).Unix < before {
			t.Errorf("%s: got %+v", input, res)
		}
	}
}
