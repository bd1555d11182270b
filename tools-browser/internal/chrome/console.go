package chrome

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/cdp"
)

const (
	// maxRecords is how many console messages and how many requests a tab keeps.
	maxRecords      = 500
	maxMessageBytes = 2000
	maxNewsBytes    = 300
)

// A Message is a line of a tab's console.
type Message struct {
	Level, Text string
	// Place is the address and line that it came from, if that is known.
	Place string
}

func (m Message) String() string {
	if m.Place == "" {
		return m.Level + ": " + m.Text
	}
	return m.Level + ": " + m.Text + " (" + m.Place + ")"
}

// Console returns the tab's latest messages.
func (t *Tab) Console() []Message {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	return slices.Clone(t.console)
}

func keepLatest[T any](list []T, item T) []T {
	return append(list[max(len(list)+1-maxRecords, 0):], item)
}

func (t *Tab) log(m Message) {
	if strings.HasSuffix(m.Place, "/favicon.ico") { // the browser asked for it, and not the page
		return
	}
	m.Text, m.Place = strings.Clone(core.Clip(m.Text, maxMessageBytes)), strings.Clone(core.Clip(m.Place, maxNewsBytes))
	t.console = keepLatest(t.console, m)
	// These two are how the proxy's failures look from inside, and it tells their real causes.
	byProxy := strings.Contains(m.Text, "net::ERR_EMPTY_RESPONSE") || strings.Contains(m.Text, "net::ERR_TUNNEL_CONNECTION_FAILED")
	if m.Level == "error" && !byProxy {
		first, _, _ := strings.Cut(m.Text, "\n")
		m.Text = core.Clip(first, maxNewsBytes)
		t.browser.news.add("console %s", m)
	}
}

// A value is a page's, as the protocol describes it.
type value struct {
	Type, Subtype, Description, ObjectID string
	Value                                json.RawMessage
	Preview                              *struct {
		Overflow   bool
		Properties []struct{ Name, Value string }
	}
}

func (v value) String() string {
	var text string
	switch {
	case v.Type == "string" && json.Unmarshal(v.Value, &text) == nil:
		return text
	case v.Preview == nil || v.Subtype != "" && v.Subtype != "array":
		return cmp.Or(v.Description, string(v.Value), v.Type)
	}
	var items []string
	for _, property := range v.Preview.Properties {
		if v.Subtype == "array" {
			items = append(items, property.Value)
		} else {
			items = append(items, property.Name+": "+property.Value)
		}
	}
	if v.Preview.Overflow {
		items = append(items, "…")
	}
	if v.Subtype == "array" {
		return "[" + strings.Join(items, ", ") + "]"
	}
	return "{" + strings.Join(items, ", ") + "}"
}

type place struct {
	URL        string
	LineNumber *int // from zero
}

func (p place) String() string {
	if p.URL == "" || p.LineNumber == nil {
		return p.URL
	}
	return fmt.Sprintf("%s:%d", p.URL, *p.LineNumber+1)
}

type exception struct {
	place
	Text      string
	Exception *value
}

func (e *exception) String() string {
	if e.Exception == nil {
		return e.Text
	}
	thrown := e.Exception.String()
	first, _, _ := strings.Cut(thrown, "\n")
	return strings.TrimSpace(strings.TrimSuffix(e.Text, first)) + " " + thrown
}

func message(e cdp.Event) Message {
	p := decode[struct {
		Type             string
		Args             []value
		StackTrace       struct{ CallFrames []place }
		ExceptionDetails *exception
		Entry            *struct {
			place
			Level, Text string
		}
	}](e)
	switch {
	case p.ExceptionDetails != nil:
		return Message{"error", p.ExceptionDetails.String(), p.ExceptionDetails.place.String()}
	case p.Entry != nil:
		return Message{p.Entry.Level, p.Entry.Text, p.Entry.String()}
	}
	m := Message{Level: p.Type, Text: format(p.Args)}
	if p.Type == "assert" {
		m.Level = "error"
	}
	if len(p.StackTrace.CallFrames) > 0 && (m.Level == "error" || m.Level == "warning") {
		m.Place = p.StackTrace.CallFrames[0].String()
	}
	return m
}

// format joins the arguments of console.log, whose first may have directives such as %s.
func format(args []value) string {
	if len(args) == 0 {
		return ""
	}
	var out strings.Builder
	rest := args[0].String()
	args = args[1:]
	for len(args) > 0 {
		before, after, _ := strings.Cut(rest, "%")
		if after == "" {
			break
		}
		out.WriteString(before)
		if !strings.ContainsAny(after[:1], "sdifoOc") {
			out.WriteByte('%')
			rest = after
			continue
		}
		if after[0] != 'c' { // a style
			out.WriteString(args[0].String())
		}
		rest, args = after[1:], args[1:]
	}
	out.WriteString(rest)
	for _, arg := range args {
		out.WriteString(" " + arg.String())
	}
	return out.String()
}
