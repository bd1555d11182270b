package code

// These tests need a server that misbehaves, which no real one does on request.

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/lsp"
	fstools "example.com/toolports.git/tools-fs"
)

// A script is a language server for .txt files, and its own sandbox.
type script struct {
	root string
	// answers has the result of each method as JSON, in which {uri} is the workspace's.
	answers map[string]string
	// before, if set, is called for each request, and may send messages of its own.
	before  func(method string, out io.Writer)
	running atomic.Int64
	// refusals counts the errors that the client has answered with.
	refusals atomic.Int64

	mu     sync.Mutex
	denied []string
}

const wordSpan = `{"start":{"line":0,"character":0},"end":{"line":0,"character":4}}`

func (s *script) LookPath(string) (string, error) { return "/bin/scripted", nil }
func (s *script) Close() error                    { return nil }

func (s *script) Denied(context.Context) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.denied, nil
}

func send(out io.Writer, body string) {
	fmt.Fprintf(out, "Content-Length: %d\r\n\r\n%s", len(body), body)
}

func (s *script) Run(_ context.Context, cmd core.Command) (core.Exit, error) {
	s.running.Add(1)
	defer s.running.Add(-1)
	input := textproto.NewReader(bufio.NewReader(cmd.Stdin))
	for {
		header, _ := input.ReadMIMEHeader()
		length, _ := strconv.Atoi(header.Get("Content-Length"))
		body := make([]byte, length)
		var message struct {
			ID, Error json.RawMessage
			Method    string
		}
		if _, err := io.ReadFull(input.R, body); err != nil || json.Unmarshal(body, &message) != nil {
			return core.Exit{}, nil // its input has ended
		}
		if message.Error != nil {
			s.refusals.Add(1)
		}
		if message.ID == nil || message.Method == "" {
			continue
		}
		if s.before != nil {
			s.before(message.Method, cmd.Stdout)
		}
		answer, known := s.answers[message.Method]
		if !known {
			answer = map[string]string{"textDocument/documentSymbol": `[{"name":"word","range":` + wordSpan + `,"selectionRange":` + wordSpan + `}]`}[message.Method]
		}
		answer = strings.NewReplacer("{uri}", "file://"+s.root, "{span}", wordSpan).Replace(answer)
		send(cmd.Stdout, fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, message.ID, map[bool]string{true: "null", false: answer}[answer == ""]))
	}
}

func (s *script) open(t *testing.T, ready func(string, json.RawMessage, bool) bool, opts lsp.Options) *bench {
	s.root = newProject(t, files{"ws/a.txt": "word one\n", "ws/b.txt": "word two\n", "ws/secret/c.txt": "word CANARY\n", "outside.txt": "word CANARY\n"}) + "/ws"
	check(os.Symlink("secret/c.txt", s.root+"/link.txt"))
	opts.Write, opts.Paths = true, must(core.NewPathPolicy(core.PathRules{Deny: []string{"secret"}}))
	workspace := must(fstools.New(s.root, fstools.Options{Write: true, Paths: opts.Paths}))
	server := lsp.Server{Language: "words", Program: "scripted", Extensions: map[string]string{".txt": "text"}, Waits: ready == nil, Ready: ready}
	servers := must(lsp.New(s.root, workspace, []lsp.Server{server}, func(context.Context, lsp.Server) (lsp.Sandbox, error) { return s, nil }, opts))
	t.Cleanup(func() {
		servers.Close()
		workspace.Close()
	})
	return &bench{t: t, root: s.root, set: must(core.NewToolset(core.Options{Around: servers.Around}, workspace.Tools(), servers.Tools()))}
}

var (
	referencesToWord = args{"action": "references", "symbol": "word", "path": "a.txt"}
	renameWord       = args{"symbol": "word", "new_name": "term", "path": "a.txt", "apply": true}
)

func locations(names ...string) string {
	for i, name := range names {
		names[i] = `{"uri":"{uri}/` + name + `","range":{span}}`
	}
	return "[" + strings.Join(names, ",") + "]"
}

func changes(names ...string) string {
	for i, name := range names {
		names[i] = `"{uri}/` + name + `":[{"range":{span},"newText":"term"}]`
	}
	return `{"changes":{` + strings.Join(names, ",") + `}}`
}

func TestAServerCannotHaveAProtectedFileShown(t *testing.T) {
	s := &script{answers: map[string]string{"textDocument/references": locations("b.txt", "secret/c.txt", "a/../secret/c.txt", "link.txt", "../outside.txt")}}
	answer := s.open(t, nil, lsp.Options{}).answer(referencesToWord)
	holds(t, answer.String(), "word two", "3 places in protected paths", "1 protected path that may hold source", "outside the folders")
	lacks(t, answer.String(), "CANARY", "secret", "link.txt")
}

func TestARenameIsAllOrNothing(t *testing.T) {
	for name, c := range map[string]struct {
		answer string
		code   core.Code
	}{
		"the control":      {changes("a.txt", "b.txt"), ""},
		"a protected file": {changes("a.txt", "secret/c.txt"), core.ErrDenied},
		"a link to one":    {changes("a.txt", "link.txt"), core.ErrDenied},
		"a file outside":   {changes("a.txt", "../outside.txt"), core.ErrDenied},
		"a file operation": {`{"documentChanges":[{"textDocument":{"uri":"{uri}/a.txt"},"edits":[{"range":{span},"newText":"term"}]},{"kind":"delete","uri":"{uri}/b.txt"}]}`, core.ErrDenied},
		"other code":       {strings.Replace(changes("b.txt", "a.txt"), "term", "evil", 1), core.ErrConflict},
		"a changed file":   {changes("a.txt", "b.txt"), core.ErrConflict},
	} {
		t.Run(name, func(t *testing.T) {
			s := &script{answers: map[string]string{"textDocument/rename": c.answer}}
			s.before = func(method string, _ io.Writer) {
				if name == "a changed file" && method == "textDocument/rename" {
					put(s.root+"/b.txt", "word six\n")
				}
			}
			b := s.open(t, nil, lsp.Options{EditTimeout: time.Millisecond})
			b.refuses(c.code, "lsp_rename", renameWord)
			if renamed := b.read("a.txt") == "term one\n"; renamed != (c.code == "") {
				t.Errorf("a.txt is %q", b.read("a.txt"))
			}
			holds(t, b.read("secret/c.txt")+b.read("../outside.txt"), "word CANARY\nword CANARY")
		})
	}
}

func TestAServerThatIsNotReady(t *testing.T) {
	s := &script{answers: map[string]string{"textDocument/references": locations("a.txt"), "textDocument/rename": changes("a.txt")}}
	b := s.open(t, func(method string, _ json.RawMessage, was bool) bool { return was || method == "loaded" }, lsp.Options{Timeout: 4 * time.Second, EditTimeout: 50 * time.Millisecond})
	t.Parallel()
	result, _ := b.try("lsp", referencesToWord)
	holds(t, result.Text, "May be incomplete: scripted is still loading", "word one")
	b.refuses(core.ErrTimeout, "lsp_rename", renameWord, "nothing was changed")
	result, err := b.try("write_file", args{"path": "new.txt", "content": "x"})
	holds(t, result.Text, "created new.txt", "The change was made", "Not checked: new.txt")
	if err != nil || b.read("a.txt") != "word one\n" {
		t.Errorf("the write gave %v, or the rename was made", err)
	}
}

func TestSilenceIsNotClean(t *testing.T) {
	t.Parallel()
	s := new(script)
	s.before = func(_ string, out io.Writer) { // a report of no version may be of an older text
		send(out, `{"method":"textDocument/publishDiagnostics","params":{"uri":"file://`+s.root+`/a.txt","diagnostics":[]}}`)
	}
	b := s.open(t, nil, lsp.Options{Timeout: 4 * time.Second, EditTimeout: 200 * time.Millisecond})
	edited := b.call("edit_file", args{"path": "a.txt", "old_string": "one", "new_string": "two"}).Text
	holds(t, edited, "Not checked: a.txt")
	asked, _ := b.try("lsp", args{"action": "diagnostics"})
	lacks(t, edited+asked.Text, "No new errors", "0 errors")
	holds(t, asked.Text, "Nothing was checked", "a.txt")
}

func TestAServerCannotHaveTheHostWrite(t *testing.T) {
	s := &script{answers: map[string]string{"textDocument/references": locations("a.txt")}}
	s.before = func(_ string, out io.Writer) {
		edit := strings.NewReplacer("{uri}", "file://"+s.root, "{span}", wordSpan).Replace(changes("a.txt"))
		send(out, `{"id":"one","method":"workspace/applyEdit","params":{"edit":`+edit+`}}`)
	}
	b := s.open(t, nil, lsp.Options{})
	b.answer(referencesToWord)
	if s.refusals.Load() == 0 || b.read("a.txt") != "word one\n" {
		t.Errorf("after %d refusals, a.txt is %q", s.refusals.Load(), b.read("a.txt"))
	}
}

func TestAnOversizedFrameEndsTheServer(t *testing.T) {
	s := new(script)
	s.before = func(method string, out io.Writer) {
		if method == "textDocument/references" {
			fmt.Fprint(out, "Content-Length: 4000000000\r\n\r\n")
		}
	}
	s.open(t, nil, lsp.Options{}).refuses(core.ErrFailed, "lsp", referencesToWord, "limit is 32 MiB")
	if s.running.Load() != 0 {
		t.Error("it still runs")
	}
}

func TestAnAnswerIsDroppedIfAProtectedPathAppearedMeanwhile(t *testing.T) {
	for _, appears := range []bool{false, true} {
		s := &script{answers: map[string]string{"textDocument/hover": `{"contents":"CANARY"}`}}
		s.before = func(method string, _ io.Writer) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if appears && method == "textDocument/hover" {
				s.denied = []string{fmt.Sprint(time.Now().UnixNano(), ".key")}
			}
		}
		result, _ := s.open(t, nil, lsp.Options{}).try("lsp", args{"action": "hover", "symbol": "word", "path": "a.txt"})
		if strings.Contains(result.Text, "CANARY") == appears {
			t.Errorf("with appears=%v it gave %q", appears, result.Text)
		}
	}
}

func TestPages(t *testing.T) {
	var all []string
	for line := range 250 {
		all = append(all, fmt.Sprintf(`{"uri":"{uri}/b.txt","range":{"start":{"line":%d}}}`, 249-line))
	}
	s := &script{answers: map[string]string{"textDocument/references": "[" + strings.Join(all, ",") + "]"}}
	b := s.open(t, nil, lsp.Options{})
	b.write("b.txt", strings.Repeat("word\n", 250))
	next := 1
	for offset := 0; offset > 0 || next == 1; {
		answer := b.answer(args{"action": "references", "symbol": "word", "path": "a.txt", "offset": offset})
		for _, item := range answer.Items {
			if item.Line != next {
				t.Fatalf("line %d came in place of %d", item.Line, next)
			}
			next++
		}
		offset = answer.NextOffset
	}
	if next != 251 {
		t.Errorf("the pages ended at %d", next)
	}
}

func TestEachConversationHasItsOwnServer(t *testing.T) {
	s := &script{answers: map[string]string{"textDocument/references": locations("a.txt")}}
	b := s.open(t, nil, lsp.Options{MaxServers: 2})
	want := func(when string, running int64) {
		t.Helper()
		if got := s.running.Load(); got != running {
			t.Errorf("%s, %d are running", when, got)
		}
	}
	want("before any use", 0)
	for _, b.conversation = range []string{"one", "one", "two", "three"} {
		b.answer(referencesToWord)
	}
	want("at the limit", 2)
	b.set.Forget("one") // whose server has given way
	want("after the first has ended", 2)
	b.set.Forget("three")
	want("after the third has ended", 1)
}

func TestAnIdleServerEnds(t *testing.T) {
	s := &script{answers: map[string]string{"textDocument/references": locations("a.txt")}}
	b := s.open(t, nil, lsp.Options{IdleTimeout: 50 * time.Millisecond})
	for range 2 {
		holds(t, b.answer(referencesToWord).String(), "word one")
		eventually(t, "it ended", func() bool { return s.running.Load() == 0 })
	}
}

func TestBadInput(t *testing.T) {
	b := new(script).open(t, nil, lsp.Options{})
	b.write("wide.txt", "\xff\xfew\x00")
	b.write("notes.md", "word")
	for _, c := range []struct {
		code  core.Code
		input args
		words string
	}{
		{core.ErrInvalidInput, args{}, "symbol is required"},
		{core.ErrInvalidInput, args{"symbol": "word", "line": 3}, "line needs path"},
		{core.ErrInvalidInput, args{"symbol": "word", "path": "notes.md"}, "granted languages: words"},
		{core.ErrInvalidInput, args{"symbol": "word", "path": "wide.txt"}, "UTF-16"},
		{core.ErrNotFound, args{"symbol": "word", "path": "none.txt"}, "no file"},
		{core.ErrNotFound, args{"symbol": "other", "path": "b.txt", "line": 1}, "reads: word two"},
		{core.ErrDenied, args{"symbol": "word", "path": "secret/c.txt"}, "protected"},
		{core.ErrDenied, args{"symbol": "word", "path": "link.txt"}, ""},
		{core.ErrDenied, args{"symbol": "word", "path": "../outside.txt"}, "outside"},
	} {
		c.input["action"] = "hover"
		b.refuses(c.code, "lsp", c.input, c.words)
	}
	b.refuses(core.ErrInvalidInput, "lsp_rename", args{"symbol": "word", "new_name": "a; b"}, "bare name")
}
