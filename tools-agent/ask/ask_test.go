package ask_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/ask"
)

func Example() {
	terminal := ask.NewTerminal(strings.NewReader("2\n"), os.Stdout)
	asker, err := ask.New(terminal.Ask, ask.Options{})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := asker.Ask(context.Background(), ask.AskArgs{Question: "Which database?", Options: []string{"SQLite", "PostgreSQL"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Text)
	// Output:
	// The agent asks:
	// | Which database?
	//   1. SQLite
	//   2. PostgreSQL
	// Answer (Enter declines): PostgreSQL
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct{ typed, input, want string }{
		{"9\nred\r\n", `{"question":"q","options":["Red","Blue"]}`, "The user answered: Red"},
		{"any text\n", `{"question":"q"}`, "The user answered: any text"},
		{"\n", `{"question":"q"}`, "denied: "},
		{"", `{"question":"q"}`, "unavailable: there is nobody to ask"},
		{"1\n", `{"question":" "}`, "invalid_input: "},
		{"1\n", `{"question":"q","options":["a","a"]}`, "invalid_input: "},
	} {
		asker, err := ask.New(ask.NewTerminal(strings.NewReader(c.typed), io.Discard).Ask, ask.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if res, _ := asker.Tools()[0].Execute(t.Context(), core.Call{Input: []byte(c.input)}); !strings.HasPrefix(res.Text, c.want) {
			t.Errorf("%q to %s: got %q", c.typed, c.input, res.Text)
		}
	}
}

func TestApprovalShowsTheCallPlainly(t *testing.T) {
	req := core.Request{Call: core.Call{Tool: "write_file", Input: []byte(`{"content":"` + strings.Repeat("x", 1<<20) + `","path":"\u0061\u001b[2J\u202e"}`)}}
	for typed, want := range map[string]bool{"y\n": true, "YES\r\n": true, "\n": false, "yes please\n": false, "": false} {
		var shown strings.Builder
		if got, _ := ask.NewTerminal(strings.NewReader(typed), &shown).Approve(t.Context(), req, "why"); got != want {
			t.Errorf("%q approved: %v", typed, got)
		}
		if !strings.Contains(shown.String(), `path: "a\x1b[2J\u202e"`) || shown.Len() > 8<<10 {
			t.Fatalf("showed %.9000s", &shown)
		}
	}
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) { f(); return len(p), nil }

func TestALateYesApprovesNoOtherCall(t *testing.T) {
	in, keyboard := io.Pipe()
	defer keyboard.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	terminal := ask.NewTerminal(in, onWrite(cancel))
	if _, err := terminal.Approve(ctx, core.Request{}, "first"); !errors.Is(err, core.ErrCanceled) {
		t.Fatal(err)
	}
	go fmt.Fprint(keyboard, "y\nn\n")
	if approved, err := terminal.Approve(t.Context(), core.Request{}, "second"); approved || err != nil {
		t.Errorf("got %v, %v", approved, err)
	}
}
