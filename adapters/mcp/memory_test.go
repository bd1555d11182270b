package mcptools

import (
	"bytes"
	"context"
	"crypto/rand"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// tinyBudget has room for one heavy call at a time.
func tinyBudget() core.Options { return core.Options{Budget: core.NewBudget(1 << 20)} }

var largeText = strings.Repeat("x", 2*smallMessage)

func TestImagesArriveWhole(t *testing.T) {
	data := make([]byte, 200_000)
	rand.Read(data)
	eachRoute(t, func(t *testing.T, r route) {
		f := quietFixture(t, tinyBudget())
		addPicture(t, f, data)
		session := r.connect(t, f.server, nil)
		for range 3 { // each needs the memory of the last
			res := call(t, session, params("picture", ""))
			for i, content := range res.Content[1:3] {
				if !bytes.Equal(content.(*mcp.ImageContent).Data, data[i:]) {
					t.Errorf("image %d differs", i)
				}
			}
		}
	})
}

func TestMemoryIsHeldUntilTheAnswerIsWritten(t *testing.T) {
	f := quietFixture(t, tinyBudget())
	addPicture(t, f, make([]byte, 1<<20))
	c := connectRaw(t, f.server)
	c.send(callMessage(1, "picture", "{}"))
	receive(t, f.ended)
	hurried, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := f.set.Call(hurried, core.Call{Tool: "picture"}); core.CodeOf(err) != core.ErrTimeout {
		t.Errorf("beside an unread answer, a heavy call gave %v", err)
	}
	c.expect("image/png")
	_, err := f.set.Call(t.Context(), core.Call{Tool: "picture"})
	must(t, err)
}

func TestALargeInputWaitsAndASmallOneDoesNot(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		f := quietFixture(t, tinyBudget())
		session := r.connect(t, f.server, nil)
		results := make(chan *mcp.CallToolResult, 2)
		for range 2 {
			go func() {
				res, _ := session.CallTool(t.Context(), params("block", largeText))
				results <- res
			}()
		}
		receive(t, f.blocked)
		time.Sleep(100 * time.Millisecond)
		wantResult(t, call(t, session, params("echo", "light")), "", "light")
		if len(f.blocked) > 0 {
			t.Error("both large calls are running")
		}
		close(f.release)
		for range 2 {
			wantResult(t, receive(t, results), "", "released")
		}
	})
}

func TestALargeCallCanBeApprovedAndThenUseMemory(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		opts := tinyBudget()
		opts.Policy = core.ConfirmTools("picture")
		f := quietFixture(t, opts)
		addPicture(t, f, make([]byte, 1<<20))
		session := r.connect(t, f.server, &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
		}})
		for range 2 {
			wantResult(t, call(t, session, params("picture", largeText)), "", "two")
		}
	})
}

func TestOtherMessagesGetPastAFullBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const full = maxRunning + maxQueued
		opts := core.Options{Policy: core.ConfirmTools("write")}
		f := quietFixture(t, opts)
		c := connectRaw(t, f.server)
		c.send(callMessage(1, "write", `{"text":"approved"}`))
		c.expect(`"id":1,"method":"elicitation/create"`)
		for id := 2; id <= full; id++ {
			c.send(callMessage(id, "block", "{}"))
		}
		c.send(`{"jsonrpc":"2.0","id":"p","method":"ping"}`)
		c.expect(`"id":"p","result"`)

		c.send(callMessage(full+1, "block", "{}"))
		c.expect("rate_limited")
		c.send(cancelMessage(full)) // which is still queued
		c.send(`{"jsonrpc":"2.0","id":1,"result":{"action":"accept","content":{"approve":true}}}`)
		c.expect("approved")
		c.send(cancelMessage(2))
		c.expect("canceled")

		close(f.release)
		for range full - 3 {
			c.expect("released")
		}
		synctest.Wait()
		if started := len(f.blocked); started != full-2 {
			t.Errorf("%d calls started, want all but the one canceled in the queue", started)
		}
	})
}
