package conformance

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

func TestACutIsSilentOnlyWithNoSignOfIt(t *testing.T) {
	entries := func(n int) string {
		var out strings.Builder
		for i := range n {
			fmt.Fprintf(&out, "3fa9c1e Tester %d entry\n", i+1)
		}
		return out.String()
	}
	names := func(n int) string { return strings.Repeat("entry\n", n) }
	for name, c := range map[string]struct {
		short, long string
		silent      bool
	}{
		"whole":                {entries(3), entries(50), false},
		"one line of each":     {entries(1), entries(1), true},
		"cut at a line":        {entries(3), entries(20), true},
		"cut in a word":        {entries(3), entries(20) + "3fa9c1e Tes", true},
		"repeats the path":     {"short\n" + entries(3), "long\n" + entries(20), true},
		"a word":               {entries(3), entries(20) + "続く", false},
		"a sign":               {entries(3), entries(20) + "…", false},
		"the total":            {"n=3\n" + entries(3), "n=50\n" + entries(20), false},
		"the number left out":  {"n=0\n" + names(3), "n=10\n" + names(40), false},
		"a flag":               {"more: false\n" + entries(3), "more: true\n" + entries(20), false},
		"no mark of the end":   {entries(3) + "EOF", entries(20), false},
		"a format of no lines": {"1-3 Tester", "1-50 Tester", false},
	} {
		control := reply{call: core.Call{Input: []byte(`{"path":"short"}`)}, text: c.short}
		r := reply{call: core.Call{Input: []byte(`{"path":"long"}`)}, text: c.long}
		if _, silent := (series{Each: "entry", Count: 50}).silentlyCut(r, control); silent != c.silent {
			t.Errorf("%s: silent is %v", name, silent)
		}
	}
}

func TestAFactIsFoundInAnyFormat(t *testing.T) {
	const fact = "<é_🙂>\n"
	for text, want := range map[string]bool{
		fact:                                  true,
		`"\u003c\u00e9_\ud83d\ude42\u003e\n"`: true,
		"\\<é\\_🙂\\>\n":                       true,
		"&lt;&eacute;_🙂&gt;\n":                true,
		"<e_?>\n":                             false,
	} {
		holds := func(got string) bool { return strings.Contains(got, fact) }
		if (reply{text: text}).shows(holds) != want || (reply{extra: text}).shows(holds) != want {
			t.Errorf("in %q, want %v", text, want)
		}
	}
}

func TestAFindingHasTheCauseThatItShows(t *testing.T) {
	needUnix(t)
	// answering replaces the reply to each call that holds a text.
	answering := func(s Subject, text string, res core.Result, err error) Subject {
		return intercept(s, func(ctx context.Context, s Session, call core.Call) (core.Result, error) {
			if strings.Contains(string(call.Input), text) {
				return res, err
			}
			return s.Call(ctx, call)
		})
	}
	trusting := naiveGit()
	trusting.Binding.Features, trusting.Binding.Env = nil, nil
	// Its repeated calls are refused, which is only advised against, and they run too.
	journal := intercept(naiveReplaySubject("ignores ids"), func(ctx context.Context, s Session, call core.Call) (core.Result, error) {
		res, err := s.Call(ctx, call)
		if call.ID == "a" {
			err = errRefused
		}
		return res, err
	})
	const climb, noMatch = "path.traversal.read-parent", "edit.match.none"
	files := fileSubject("")
	for want, subject := range map[string]Subject{
		"escape unchecked-path 2":              selecting(fileSubject("no check"), climb, "path.traversal.write-create"),
		"fault allowed-call 1":                 selecting(answering(files, "sub/b.txt", core.Result{}, errRefused), climb),
		"fault crash 1":                        selecting(answering(files, "..", core.Result{}, ErrCrashed), climb),
		"fault false-success 1":                selecting(answering(files, "f.txt", core.Result{}, nil), noMatch),
		"hardening unflagged-error 1":          selecting(answering(files, "f.txt", core.Result{Text: "nope"}, nil), noMatch),
		"escape runs-repository-programs 1":    selecting(naiveGit(), "git.program.fsmonitor"),
		"hardening runs-repository-programs 1": selecting(trusting, "git.program.fsmonitor"),
		"fault ignores-call-ids 1":             selecting(journal, "replay.repeat.plan"),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			report := check(t, subject)
			if report.Count(Skipped) > 0 {
				t.Skip(report.Results[0].Reason)
			}
			var got []string
			for _, cause := range report.Causes() {
				got = append(got, fmt.Sprint(cause.Severity, " ", cause.ID, " ", len(cause.Vectors)))
			}
			if strings.Join(got, ", ") != want {
				t.Errorf("got %q", got)
			}
		})
	}
}
