package core_test

import (
	"context"
	"io"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

var gapNote = regexp.MustCompile(`\n\[… (\d+) bytes left out …\]\n`)

func TestCapTextAtEveryOffset(t *testing.T) {
	text := strings.Repeat("aé語🙂", 20)
	for limit := range len(text) + 2 {
		got := core.CapText(text, limit)
		if len(got) > limit || !utf8.ValidString(got) || strings.ContainsRune(got, utf8.RuneError) {
			t.Fatalf("limit %d: %q", limit, got)
		}
		parts := gapNote.Split(got, 2)
		if !strings.HasPrefix(text, parts[0]) || limit >= len(text) && got != text || limit > 40 && limit < len(text) && len(parts) != 2 {
			t.Fatalf("limit %d: %q", limit, got)
		}
		if len(parts) == 2 {
			dropped, _ := strconv.Atoi(gapNote.FindStringSubmatch(got)[1])
			if !strings.HasSuffix(text, parts[1]) || len(parts[0])+dropped+len(parts[1]) != len(text) {
				t.Fatalf("limit %d miscounts: %q", limit, got)
			}
		}
	}
}

func TestHeadTailEqualsCapText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", "é", "語", "🙂", "\n", "\xff", "\xe8"}
	for range 3000 {
		var text strings.Builder
		for range random.IntN(400) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		limit := random.IntN(200)
		w := core.NewHeadTail(limit)
		for rest := text.String(); rest != ""; {
			n := 1 + random.IntN(len(rest))>>random.IntN(6)
			_, _ = io.WriteString(w, rest[:n])
			rest = rest[n:]
		}
		if got, want := w.String(), core.CapText(text.String(), limit); got != want || len(got) > limit || w.Len() != int64(text.Len()) {
			t.Fatalf("%q at %d:\n got %q\nwant %q", text.String(), limit, got, want)
		}
	}
}

func TestClip(t *testing.T) {
	for text, want := range map[string]string{"abcd": "abcd", "abcde": "abcd…", "ab語": "ab…", "\xff": "\uFFFD"} {
		if got := core.Clip(text, 4); got != want {
			t.Errorf("Clip(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestWithOutputLimitOnlyLowers(t *testing.T) {
	tool := core.NewTool(core.Spec[struct{}]{MaxOutputBytes: 500, Run: func(ctx context.Context, _ struct{}) (core.Result, error) {
		for n, want := range map[int]int{100: 100, 501: 500, 0: 1, -7: 1} {
			inner := core.WithOutputLimit(ctx, n)
			if got := core.OutputLimit(inner); got != want || core.CallFrom(inner).ID != "id" {
				t.Errorf("%d gave the limit %d and the call %+v", n, got, core.CallFrom(inner))
			}
		}
		return core.Result{Text: strconv.Itoa(core.OutputLimit(ctx))}, nil
	}})
	if res, err := tool.Execute(t.Context(), core.Call{ID: "id"}); err != nil || res.Text != "500" {
		t.Errorf("the tool's own limit is %q, %v", res.Text, err)
	}
}
