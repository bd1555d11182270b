package ask

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/toolports.git/core"
)

// maxShown bounds each argument of a call, so that a long one cannot push another
// out of sight.
const maxShown = 4 << 10

// A Terminal asks a person at a keyboard, one question at a time. Its Ask method
// is a [Transport], and its Approve method a [core.Approver].
type Terminal struct {
	in   *bufio.Scanner
	out  io.Writer
	turn chan struct{}
	// pending is a read that a canceled question left behind, or nil.
	pending chan line
}

type line struct {
	text string
	ok   bool
}

// NewTerminal returns a Terminal that writes to out, and reads lines from in only
// while a question is open. The caller makes sure that a person is there.
func NewTerminal(in io.Reader, out io.Writer) *Terminal {
	return &Terminal{in: bufio.NewScanner(in), out: out, turn: make(chan struct{}, 1)}
}

// Ask shows the options numbered, and takes a number or an option's own text. An
// empty line declines.
func (t *Terminal) Ask(ctx context.Context, question string, options []string) (string, error) {
	var answer string
	// The bar keeps the model's lines from passing for a request for approval.
	shown := fmt.Appendf(nil, "The agent asks:\n| %s\n", strings.ReplaceAll(visible(question, "\n\t"), "\n", "\n| "))
	for i, option := range options {
		shown = fmt.Appendf(shown, "  %d. %s\n", i+1, visible(option, ""))
	}
	err := t.converse(ctx, string(shown), "Answer (Enter declines): ", func(said string) bool {
		i := slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(option, said) })
		if n, err := strconv.Atoi(said); err == nil && n >= 1 && n <= len(options) {
			i = n - 1
		}
		if i >= 0 {
			answer = options[i]
			return true
		}
		answer = said
		return len(options) == 0 || said == ""
	})
	if err == nil && answer == "" {
		err = core.Errorf(core.ErrDenied, "the user chose not to answer")
	}
	return answer, err
}

// Approve shows the call with each of its arguments. Only "y" or "yes" approves,
// and only that one call.
func (t *Terminal) Approve(ctx context.Context, req core.Request, reason string) (approved bool, err error) {
	var args map[string]json.RawMessage
	if len(req.Call.Input) > 0 && json.Unmarshal(req.Call.Input, &args) != nil {
		args = map[string]json.RawMessage{"input": req.Call.Input}
	}
	lines := []string{visible(req.Call.Tool+" needs approval: "+reason, "")}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		value := string(args[name])
		if plain := ""; value[0] == '"' && json.Unmarshal(args[name], &plain) == nil {
			value = strconv.Quote(plain) // without escapes that would only disguise it
		}
		lines = append(lines, "  "+visible(name+": "+core.CapText(value, maxShown), ""))
	}
	err = t.converse(ctx, strings.Join(lines, "\n")+"\n", "Allow this call? [y/N] ", func(said string) bool {
		approved = strings.EqualFold(said, "y") || strings.EqualFold(said, "yes")
		return true
	})
	return approved, err
}

// converse prompts until accept takes a line.
func (t *Terminal) converse(ctx context.Context, shown, prompt string, accept func(said string) bool) error {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return core.ContextError(ctx)
	}
	// A line that was begun for a canceled question must not answer this one.
	if t.pending != nil {
		if len(t.pending) == 0 {
			fmt.Fprint(t.out, "The last question was withdrawn. Press Enter for the next. ")
		}
		if _, err := t.read(ctx); err != nil {
			return err
		}
	}
	for ; ; shown = "Type one of the numbers.\n" {
		if _, err := fmt.Fprint(t.out, shown, prompt); err != nil {
			return nobody("the terminal cannot be written")
		}
		if said, err := t.read(ctx); err != nil || accept(said) {
			return err
		}
	}
}

func (t *Terminal) read(ctx context.Context) (string, error) {
	if t.pending == nil {
		next := make(chan line, 1)
		t.pending = next
		go func() {
			ok := t.in.Scan()
			next <- line{t.in.Text(), ok}
		}()
	}
	select {
	case l := <-t.pending:
		t.pending = nil
		if !l.ok {
			return "", nobody("the terminal's input has ended")
		}
		return strings.TrimSpace(l.text), nil
	case <-ctx.Done():
		fmt.Fprintln(t.out)
		return "", core.ContextError(ctx)
	}
}

// visible escapes what could move the cursor, or hide or reorder text.
func visible(text, keep string) string {
	var shown []byte
	for _, r := range text {
		if !unicode.IsGraphic(r) && !strings.ContainsRune(keep, r) {
			quoted := strconv.QuoteRuneToASCII(r)
			shown = append(shown, quoted[1:len(quoted)-1]...)
			continue
		}
		shown = append(shown, string(r)...)
	}
	return string(shown)
}
