package agenttools_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/store"
)

func entriesOf(t *testing.T, log *store.CellLog, call core.Call, language string) string {
	t.Helper()
	entries, _, err := log.Read(t.Context(), call, language)
	check(t, err)
	return strings.Join(entries, " ")
}

func TestCellLog(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		ctx, call := t.Context(), core.Call{Conversation: "c", Root: "/one"}
		first, second := p.open(t).CellLog(), p.open(t).CellLog()
		const letters = "a b c d e f g h i j k l"
		for i, entry := range strings.Fields(letters) {
			check(t, first.Append(ctx, call, "js", int64(i), entry, false))
		}
		equal(t, "on a replica", entriesOf(t, second, core.Call{Conversation: "c", Root: "/two"}, "js"), letters)
		equal(t, "another language", entriesOf(t, second, call, "python"), "")
		equal(t, "another namespace", entriesOf(t, second, core.Call{Conversation: "c", Namespace: "n"}, "js"), "")
		check(t, first.Append(ctx, core.Call{Root: "/one"}, "js", 0, "x", false))
		equal(t, "another root's default conversation", entriesOf(t, second, core.Call{Root: "/two"}, "js"), "")

		equal(t, "a stale position", core.CodeOf(second.Append(ctx, call, "js", 11, "late", false)), core.ErrConflict)
		equal(t, "tainted", must(second.Tainted(ctx, call, "js")), false)
		check(t, second.Append(ctx, core.Call{Conversation: "c", Tainted: true}, "js", 12, "m", false))
		equal(t, "tainted", must(first.Tainted(ctx, call, "js")), true)
		check(t, second.Clear(ctx, call, "js", 13))
		equal(t, "tainted after clearing", must(first.Tainted(ctx, call, "js")), false)
		equal(t, "a position from before clearing", core.CodeOf(first.Append(ctx, call, "js", 13, "late", false)), core.ErrConflict)
		equal(t, "after clearing", entriesOf(t, first, call, "js"), "")
	})
}

func TestABusyCellLogWaitsForItsOwner(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		owner, reader, call := p.open(t), p.open(t).CellLog(), core.Call{Conversation: "c"}
		check(t, owner.CellLog().Append(t.Context(), call, "js", 0, "begun", true))
		brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if _, _, err := reader.Read(brief, call, "js"); !errors.Is(err, core.ErrConflict) && !errors.Is(err, core.ErrTimeout) {
			t.Fatalf("while its owner lives: %v", err)
		}
		check(t, owner.Close())
		equal(t, "once its owner has gone", entriesOf(t, reader, call, "js"), "begun")
	})
}

func TestACellLogIsPrunedWhole(t *testing.T) {
	eachStore(t, func(t *testing.T, p place) {
		const day = 24 * time.Hour
		ctx, st, call := t.Context(), p.open(t), core.Call{Conversation: "c"}
		log := st.CellLog()
		for i, entry := range []string{"a", "b", "c"} {
			check(t, log.Append(ctx, call, "js", int64(i), entry, false))
			advance(st, 20*day)
		}
		equal(t, "a log in use", entriesOf(t, log, call, "js"), "a b c")
		advance(st, 20*day)
		check(t, log.Append(ctx, core.Call{Conversation: "other"}, "js", 0, "x", false))
		equal(t, "an idle log", entriesOf(t, log, call, "js"), "")
	})
}
