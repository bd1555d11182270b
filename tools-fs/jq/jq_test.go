package jq

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/jqchild"
)

func run(t *testing.T, opts Options, content string, doc core.Document) string {
	t.Helper()
	decoder, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	doc.Name, doc.Content, doc.Size = "a.json", strings.NewReader(content), int64(len(content))
	res, err := decoder.Decode(t.Context(), doc)
	if err != nil {
		return err.Error()
	}
	if len(res.Text) > core.DefaultMaxOutputBytes {
		t.Errorf("%d bytes of output", len(res.Text))
	}
	return res.Text
}

const lines = "{\"id\": 12345678901234567890123, \"n\": 1}\n\n{\"n\": 2.50}\r\n{\"n\": 4}"

func TestQueries(t *testing.T) {
	t.Parallel()
	long := `{"items": [` + strings.Repeat(`"0123456789",`, 5000) + `"last"]}`
	for _, c := range []struct {
		content string
		doc     core.Document
		want    string
	}{
		{long, core.Document{Query: ".items[-1]"}, "(jq, 1 result)\n\"last\""},
		{long, core.Document{Query: ".items"}, "the start of a result of 65008 bytes"},
		{long, core.Document{Query: ".items[]"}, "continue with offset="},
		{long, core.Document{Query: ".items[]", Offset: 5001}, "(jq, 1 result)\n\"last\""},
		{long, core.Document{Query: ".items[]", Offset: 5002}, "past the end of the results, which number 5001"},
		{lines, core.Document{Query: ".n", Limit: 2}, "\n1\n2.50\n[the query ran on each"},
		{lines, core.Document{Query: ".id", Limit: 1}, "\n12345678901234567890123\n"},
		{lines, core.Document{Query: "[., inputs] | map(.n) | add"}, "(jq, 1 result)\n7.5"},
		{"\ufeff[\"é\"]", core.Document{Query: ".[0]"}, `"é"`},
		{"\xff\xfe[\x00\"\x00\xe9\x00\"\x00]\x00", core.Document{Query: ".[0]"}, `"é"`},
		{"[\"\x95\x5c\"]", core.Document{Query: ".[0]", Encoding: "shift_jis"}, `"表"`},
		{lines + "\n{\"n\": }\n{}", core.Document{Query: "[., try inputs] | length"}, "not valid JSON at line 5"},
		{"{\n\"a\": 1,\n}\n", core.Document{Query: "."}, "not valid JSON at line 3"},
		{"{\n\"a\": [1,\n", core.Document{Query: "."}, "at line 2: unexpected EOF"},
		{lines, core.Document{Query: "SELECT * FROM t"}, "is JSON, so query is a jq expression"},
		{lines, core.Document{Query: ".n.x"}, "invalid_input: jq failed on value 1"},
	} {
		if got := run(t, Options{}, c.content, c.doc); !strings.Contains(got, c.want) {
			t.Errorf("%s: %.300s", c.doc.Query, got)
		}
	}
}

func TestOtherReadsAreDeclined(t *testing.T) {
	for content, query := range map[string]string{"{}": "", "a,b": "SELECT 1", "\x00\x01\x02": "."} {
		if got := run(t, Options{}, content, core.Document{Query: query}); got != errors.ErrUnsupported.Error() {
			t.Errorf("%q: %s", content, got)
		}
	}
}

func TestAQuerySeesOnlyTheFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CANARY", "canary")
	if err := os.WriteFile(filepath.Join(dir, "data.json"), []byte(`"canary"`), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for query, want := range map[string]string{
		"[env, $ENV]":                            "[{},{}]",
		`import "data" as $d {search: "./"}; $d`: "cannot load module",
		"input_filename":                         "not defined",
	} {
		if got := run(t, Options{}, "{}", core.Document{Query: query}); !strings.Contains(got, want) || strings.Contains(got, "canary") {
			t.Errorf("%s: %s", query, got)
		}
	}
}

func TestLimitsEndOnlyTheQuery(t *testing.T) {
	t.Parallel()
	small := Options{MaxMemoryBytes: smallMemory}
	for _, query := range []string{`"x" * 1e9`, "[range(1e9)]", "reduce range(50) as $i (1; [., .]) | tojson", "def f: 1 + f; f"} {
		if got := run(t, small, "{}", core.Document{Query: query}); !strings.HasPrefix(got, "too_large: ") {
			t.Errorf("%s: %.200s", query, got)
		}
	}
	// What is too much for the first try is given the rest.
	needs40 := core.Document{Query: `"0123456789" * 4e6 | .[0:3]`}
	if got := run(t, Options{}, "{}", needs40); !strings.HasSuffix(got, `"012"`) {
		t.Errorf("a large value: %s", got)
	}
	if got := run(t, Options{Timeout: 100 * time.Millisecond}, "{}", core.Document{Query: "def f: f; f"}); !strings.HasPrefix(got, "timeout: ") {
		t.Errorf("an endless loop: %s", got)
	}
}

func TestAProgramThatCanBeReplacedIsNotStarted(t *testing.T) {
	program, err := ownProgram("darwin", []string{t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := ownProgram("darwin", []string{t.TempDir(), filepath.Dir(filepath.Dir(program))}); !errors.Is(err, core.ErrUnavailable) {
		t.Fatal(err)
	}
}

func FuzzInput(f *testing.F) {
	f.Add(lines)
	f.Add("[1,\n}")
	f.Fuzz(func(t *testing.T, content string) {
		answer := jqchild.Evaluate(jqchild.Request{Query: ".", Room: 100}, strings.NewReader(content))
		if len(strings.Join(answer.Results, "\n")) > 100 || answer.BadLine > 1+strings.Count(content, "\n") || answer.BadJSON != "" && answer.BadLine < 1 {
			t.Fatalf("%+v", answer)
		}
	})
}
