package evaltools_test

import (
	"crypto/rand"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	evaltools "example.com/toolports.git/tools-eval"
)

func logged(log *sharedLog, w *world) setup {
	return setup{world: w, cells: evaltools.Options{Log: log}}
}

func TestAnotherHostHasTheSameState(t *testing.T) {
	t.Parallel()
	log, w := &sharedLog{}, &world{}
	first := newHost(t, logged(log, w))
	first.value(`const seen = [Math.random(), Date.now(), new Date(), Date(), new (new Date().constructor)(), performance.now(), Object.keys(tools)]`, ``)
	first.value(`
		for (const ms of [60, 1, 30]) setTimeout(() => seen.push(ms), ms)
		await Promise.all([90, 0, 45, 0].map(async (ms) => seen.push(ms, (await tools.echo({ms})).data.reads)))
		for (const end = Date.now() + 5; Date.now() < end; ) seen[0]++
		seen.push(await tools.write({value: "once"}), await tools.nothing().catch((e) => e.code)); 1`, `1`)
	first.fails(`seen.push(Math.random()); missing`, core.ErrFailed)
	first.fails(`syntax error`, core.ErrFailed)
	res, _ := first.run(`seen`)
	want := res.Data.(*evaltools.Cell).Value

	second := newHost(t, logged(log, w))
	wantWords(t, second.value(`seen`, want), "restored the state of cells 1-5")
	w.wantWritten(t, "once")
	if w.reads != 4 {
		t.Errorf("%d reads", w.reads)
	}

	// The first is now out of date, and must notice.
	second.value(`let n = 1`, ``)
	first.value(`++n`, `2`)
	second.value(`++n`, `3`)
	if _, err := second.set.Call(t.Context(), evalCall(evaltools.EvalArgs{Reset: true})); err != nil {
		t.Fatal(err)
	}
	wantWords(t, first.value(`typeof n`, `undefined`), "the earlier state is gone")
}

// The log in testdata was written by the first release with eval, and never changes.
func TestAStoredLogIsRestored(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("testdata/log-1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	entries := strings.Split(strings.TrimSpace(string(stored)), "\n")
	h := newHost(t, logged(&sharedLog{entries: entries, next: int64(len(entries))}, nil))
	wantWords(t, h.value(`seen`, `[0.36663922555931083,1798783981584,"é","written",["write"]]`), "restored the state of cells 1-2", `- write {"value":"b"}: unknown`)
}

func TestACrashAtEachEntry(t *testing.T) {
	t.Parallel()
	const code = `n = 2; await tools.write({value: "a"}); await tools.write({value: "b"}); n`
	log := &sharedLog{}
	h := newHost(t, logged(log, nil))
	h.value(`let n = 1`, ``)
	h.value(code, `2`)
	a, b := `- write {"value":"a"}: `, "\n"+`- write {"value":"b"}: `
	for i, want := range []string{"is gone]", a + "unknown]", a + "done]", a + "done" + b + "unknown]", a + "done" + b + "done]"} {
		cut := log.upTo(3 + i)
		h := newHost(t, logged(cut, nil))
		wantWords(t, h.value(`n`, `1`), "cell 2 (n = 2; await", "was cut off by a crash", want)
		if text := newHost(t, logged(cut, nil)).value(`n`, `1`); strings.Contains(text, "cut off") {
			t.Errorf("it was told again: %s", text)
		}
		h.wantWritten(t)
	}

	// A client that retries blindly is stopped once, and told what was done.
	h = newHost(t, logged(log.upTo(5), nil))
	h.fails(code, core.ErrInterrupted, a+"done")
	h.wantWritten(t)
	h.value(code, `2`)
	h.wantWritten(t, "a", "b")
}

func TestWhatIsNotRestoredIsNamed(t *testing.T) {
	t.Parallel()
	log := &sharedLog{}
	h := newHost(t, logged(log, nil))
	h.value(`let a = 1`, ``)
	h.value(`let b = await tools.echo({value: "secret"}); 2`, `2`)
	h.value(`let c = 3`, ``)
	edit := func(entry int, old, changed string) func(*setup, *sharedLog) {
		return func(_ *setup, log *sharedLog) {
			log.entries[entry] = strings.Replace(log.entries[entry], old, changed, 1)
		}
	}
	for want, change := range map[string]func(*setup, *sharedLog){
		"another path policy":           func(s *setup, _ *sharedLog) { s.cells.PolicyVersion = "2" },
		"another version of the engine": edit(2, `"engine":"`, `"engine":"0`),
		"went another way":              edit(2, `; 2`, `; 3`),
		"went another way when":         edit(2, `secret`, `other`),
		"full or is damaged":            edit(3, `{`, ``),
		"gone, which is no longer":      edit(3, `"tool":"echo"`, `"tool":"gone"`),
	} {
		copied := log.upTo(len(log.entries))
		s := logged(copied, nil)
		change(&s, copied)
		const probe = `var d = (d ?? 0) + 1; [a, typeof b, typeof c, d].join()`
		wantWords(t, newHost(t, s).value(probe, `1,undefined,undefined,1`), "restored the state of cell 1,", "NOT restored: cells 2-3", want, "- cell 3: let c = 3")
		wantWords(t, newHost(t, s).value(probe, `1,undefined,undefined,2`), "restored the state of cells 1, 4,")
	}
	newHost(t, logged(log, nil)).value(`[a, b, c].join()`, `1,secret,3`)
}

func TestAFullLog(t *testing.T) {
	t.Parallel()
	s := setup{cells: evaltools.Options{Log: &sharedLog{}, MaxLogBytes: 20_000}}
	h := newHost(t, s)
	h.value(`let a = 1`, ``)
	var noise strings.Builder
	for range 1000 {
		noise.WriteString(rand.Text())
	}
	wantWords(t, h.value(`let b = await tools.echo({value: "`+noise.String()[:9000]+`"}), more = await tools.echo({value: [...b.text].reverse().join("")})`, ``), "the log has no room")
	h.value(`b.text.length`, `9000`)
	h.fails(`new ArrayBuffer(1 << 30)`, core.ErrTooLarge, "goes back to what it was before cell 2")
	wantWords(t, h.value(`[a, typeof b].join()`, `1,undefined`), "NOT restored: cells 2-3")
}

func TestNothingRunsUnlogged(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string][]string{"begin": nil, "change": nil, "end": {"x"}} {
		log := &sharedLog{}
		h := newHost(t, logged(log, nil))
		h.value(`let n = 1`, ``)
		log.refuse = func(entry string) bool { return strings.HasPrefix(entry, `{"`+kind) }
		res, _ := h.run(`n = 2; await tools.write({value: "x"})`)
		wantWords(t, res.Text, "the disk is full")
		log.refuse = nil
		h.value(`n`, `1`)
		if !slices.Equal(h.written, want) {
			t.Errorf("with no %s entry, %q was written", kind, h.written)
		}
	}
}
