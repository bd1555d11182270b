package exectools

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"example.com/toolports.git/core"
)

const (
	maxPatternBytes = 1 << 10
	// overlapBytes is the longest match that until is sure to find.
	overlapBytes = 4 << 10
	// maxShownLine bounds each line that pattern shows.
	maxShownLine = 1 << 10
)

func compilePattern(text string) (*regexp.Regexp, error) {
	if len(text) > maxPatternBytes {
		return nil, core.Errorf(core.ErrTooLarge, "a pattern may have %d bytes", maxPatternBytes)
	}
	if _, err := regexp.Compile(text); err != nil {
		return nil, core.Errorf(core.ErrInvalidInput, `%w; put a \ before a character that is meant as it is`, err)
	}
	return regexp.Compile("(?m)" + text)
}

// waitFor waits for the process's end, or for a match of until, if that is not nil,
// and reports whether it went without that match. It looks at the output since the last
// input or match, shown or not: a server may be ready before anyone waits for it.
func (p *process) waitFor(ctx context.Context, limit time.Duration, until *regexp.Regexp) (missed bool) {
	if until == nil {
		p.await(ctx, limit, nil)
		return false
	}
	from, found := p.searched.Load(), false
	look := func() bool {
		for more := true; more && !found && ctx.Err() == nil; {
			text, start, last := p.textSince(from)
			match := until.FindIndex(text)
			from, found, more = start+int64(len(text)), match != nil, !last && !p.running()
			if found {
				p.searched.Store(start + int64(match[1]))
			} else if last { // a match may end in what comes next
				from = max(start, from-overlapBytes)
			}
		}
		return found
	}
	p.await(ctx, limit, look)
	return !look()
}

// textSince returns the next unbroken stretch of the output, and whether that is its end.
func (p *process) textSince(from int64) (text []byte, start int64, last bool) {
	p.text.Look(func(held []byte) {
		passed := p.output.Len()
		text, start = p.output.Since(min(from, passed), keptHead+keptTail)
		last = start+int64(len(text)) == passed
		if last {
			skip := min(max(from-passed, 0), int64(len(held)))
			text, start = append(text, held[skip:]...), start+skip
		}
	})
	return text, start, last
}

// matchingLines returns the lines from an offset on that match, each after its own
// offset, from which a read shows what follows it.
func (s *Sandbox) matchingLines(ctx context.Context, p *process, from int64, pattern *regexp.Regexp) *Output {
	out := p.state()
	p.text.Flush()
	var shown strings.Builder
	for last := false; !last && out.NextOffset == 0; {
		var text []byte
		var start int64
		text, start, last = p.textSince(from)
		if start > from {
			out.Truncated = true
			out.Notes = append(out.Notes, fmt.Sprintf("%d bytes were not kept, and were not searched.", start-from))
		}
		from = start
		for line := range bytes.Lines(text) {
			if bare := bytes.TrimRight(line, "\r\n"); pattern.Match(bare) {
				entry := fmt.Sprintf("%d:%s\n", from, core.Clip(strings.ToValidUTF8(string(bare), "\uFFFD"), maxShownLine))
				if shown.Len() > 0 && shown.Len()+len(entry) > textLimit(ctx) {
					out.NextOffset = from
					break
				}
				shown.WriteString(entry)
			}
			from += int64(len(line))
		}
	}
	out.Text = shown.String()
	switch {
	case out.NextOffset > 0:
		out.Notes = append(out.Notes, fmt.Sprintf("Each line follows its offset. More lines match: offset=%d", out.NextOffset))
	case out.Text == "":
		out.Notes = append(out.Notes, fmt.Sprintf("No line matches, in %d bytes of output.", out.TotalBytes))
	default:
		out.Notes = append(out.Notes, "Each line follows its offset.")
	}
	return out
}
