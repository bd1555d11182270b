package drawing

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/toolports.git/core"
)

//go:embed draw.js
var drawScript string

// startBrowser moves the standard streams to descriptors 3 and 4, where the browser wants its
// pipe. Its own sandbox cannot start inside ours. No name resolves, so even where it has a
// network it reaches nothing.
const startBrowser = `exec "$0" --headless --remote-debugging-pipe --no-sandbox --no-zygote --disable-gpu --no-startup-window \
	--no-first-run --disable-background-networking --disable-component-update --disable-extensions --use-mock-keychain \
	'--host-resolver-rules=MAP * ~NOTFOUND' "--user-data-dir=$TMPDIR/profile" 3<&0 4>&1 </dev/null >&2`

// WithChromium draws SVG, or with Mermaid's library, Mermaid.
func WithChromium(ctx context.Context, runner core.Runner, program, source string, mermaid []byte) (*Drawing, error) {
	complaints := core.NewHeadTail(500)
	process := core.Start(ctx, runner, core.Command{Path: "/bin/sh", Args: []string{"-c", startBrowser, program}, Stderr: complaints})
	defer process.Close()
	answers := &io.LimitedReader{R: process, N: MaxBytes}
	b := &browser{in: process, out: bufio.NewReader(answers)}
	drawn, err := b.draw(source, mermaid)
	if _, explained := errors.AsType[*core.Error](err); err == nil || explained {
		return drawn, err
	}
	process.Close()
	_, refusal := process.Wait()
	switch {
	case ctx.Err() != nil:
		return nil, core.ContextError(ctx)
	case answers.N == 0:
		return nil, errTooLarge
	case errors.Is(refusal, core.ErrUnavailable):
		return nil, refusal
	case b.session == "":
		return nil, core.Errorf(core.ErrUnavailable, "the browser did not start in its sandbox: %s", strings.Join(strings.Fields(complaints.String()), " "))
	}
	return nil, core.Errorf(core.ErrFailed, "the browser failed while drawing, as when a diagram is too large: %w", err)
}

// A browser is given one command at a time, in the DevTools protocol.
type browser struct {
	in      io.Writer
	out     *bufio.Reader
	session string
	lastID  int
}

func (b *browser) call(method string, params map[string]any, result any) error {
	b.lastID++
	command := map[string]any{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	data, _ := json.Marshal(command) // strings always encode
	if _, err := b.in.Write(append(data, 0)); err != nil {
		return err
	}
	for {
		data, err := b.out.ReadBytes(0)
		if err != nil {
			return err
		}
		var message struct {
			ID     int
			Method string
			Result json.RawMessage
			Error  struct{ Message string }
		}
		err = json.Unmarshal(data[:len(data)-1], &message)
		switch {
		case err != nil:
			return err
		case message.Method == "Inspector.targetCrashed":
			return errors.New("the page crashed")
		case message.ID != b.lastID:
		case message.Result == nil:
			return errors.New(message.Error.Message)
		default:
			return json.Unmarshal(message.Result, result)
		}
	}
}

func (b *browser) draw(source string, mermaid []byte) (*Drawing, error) {
	var made struct{ TargetID, SessionID string }
	if err := b.call("Target.createTarget", map[string]any{"url": "about:blank"}, &made); err != nil {
		return nil, err
	}
	if err := b.call("Target.attachToTarget", map[string]any{"targetId": made.TargetID, "flatten": true}, &made); err != nil {
		return nil, err
	}
	b.session = made.SessionID
	var answer struct {
		Result struct {
			Value struct {
				Drawing
				Mistake string
			}
		}
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	arguments, _ := json.Marshal([]any{source, mermaid != nil, core.MaxImageSide}) // strings always encode
	script := fmt.Sprintf("%s\n;(() => {\n%s\nreturn draw(...%s) })()", mermaid, strings.ReplaceAll(drawScript, "\nexport ", "\n"), arguments)
	err := b.call("Runtime.evaluate", map[string]any{"expression": script, "awaitPromise": true, "returnByValue": true}, &answer)
	switch {
	case err != nil:
		return nil, err
	case answer.ExceptionDetails != nil:
		thrown, _, _ := strings.Cut(answer.ExceptionDetails.Exception.Description, "\n")
		return nil, core.Errorf(core.ErrFailed, "the renderer failed: %s", core.Clip(thrown, 300))
	case answer.Result.Value.Mistake != "":
		return nil, core.Errorf(core.ErrInvalidInput, "%s", core.Clip(answer.Result.Value.Mistake, 1000))
	}
	return &answer.Result.Value.Drawing, nil
}
