package agenttools_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/ask"
	"example.com/toolports.git/tools-agent/macro"
)

func TestAQuestionThatNobodyGotIsAskedAgain(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		var failure core.Code
		asker := must(ask.New(func(context.Context, string, []string) (string, error) {
			if failure != "" {
				return "", core.Errorf(failure, "no answer")
			}
			return "yes", nil
		}, ask.Options{}))
		m := journaled(t, p.open(t), asker.Tools())
		for _, failure = range []core.Code{core.ErrUnavailable, core.ErrTimeout, core.ErrCanceled} {
			m.expect("ask#1", `{"question":"q"}`, string(failure)+": no answer")
		}
		failure = ""
		m.expect("ask#1", `{"question":"q"}`, "yes")

		// An answer stands, and so does a refusal to give one.
		failure = core.ErrDenied
		m.expect("ask#1", `{"question":"q"}`, "yes")
		m.expect("ask#2", `{"question":"q"}`, "denied:")
		failure = ""
		m.expect("ask#2", `{"question":"q"}`, "denied:")
	})
}

type limiterFunc func(key string) time.Duration

func (f limiterFunc) Take(_ context.Context, key string) (time.Duration, error) { return f(key), nil }

func TestAMacroGoesOnFromTheStepThatFailed(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		var runs atomic.Int64
		st, limited, approved := p.open(t), "second", false
		m := newModel(t, core.Options{
			Journal: st.Journal(), Policy: core.ConfirmTools("third"),
			Approver: func(context.Context, core.Request, string) (bool, error) { return approved, nil },
			Limiter:  limiterFunc(func(key string) time.Duration { return map[string]time.Duration{limited: time.Second}[key] }),
		}, stub("first", writes, &runs), stub("second", writes, &runs), stub("third", writes, &runs),
			tool("slow", writes, func(context.Context, string) (string, error) {
				return "", core.Errorf(core.ErrTimeout, "run %d", runs.Add(1))
			}))
		macros := must(macro.New(t.Context(), st, m.set, macro.Options{}))
		defer macros.Close()
		check(t, m.set.Add(macros.Tools()...))
		m.expect("create_tool", define("all", `"steps":[{"tool":"first"},{"tool":"second"},{"tool":"third"}]`), "created")
		m.expect("create_tool", define("stalls", `"steps":[{"tool":"slow"}]`), "created")

		m.expect("all#1", "", "rate_limited: 1 of 3 steps")
		limited = ""
		m.expect("all#1", "", "denied: 2 of 3 steps")
		approved = true
		m.expect("all#1", "", "ran 1\n[step 2: second]\n ran 2\n[step 3: third]\n ran 3")

		// A step that may have had its effect does not run again.
		for range 2 {
			m.expect("stalls#2", "", "timeout: run 4")
		}

		// Nor does a tool that has an effect, and then passes on a macro's error.
		check(t, m.set.Add(tool("wrapper", writes, func(ctx context.Context, _ string) (string, error) {
			runs.Add(1)
			_, err := m.set.Call(ctx, core.Call{ID: "inner", Tool: "all"})
			return "", err
		})...))
		limited = "first"
		for range 2 {
			m.expect("wrapper#3", "", "rate_limited:")
		}
		equal(t, "effects", runs.Load(), 5)
	})
}
