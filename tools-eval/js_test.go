package evaltools_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	evaltools "example.com/toolports.git/tools-eval"
)

func TestValues(t *testing.T) {
	t.Parallel()
	h := newHost(t, setup{})
	for _, c := range [][2]string{
		{``, ``},
		{`1 + 1`, `2`},
		{`"日本語 😀 \0 é"`, "日本語 😀 \x00 é"},
		{`[1, "a", null, undefined, NaN, 10n, /x/g, new Date(0), Symbol("s")]`, `[1,"a",null,undefined,NaN,10n,/x/g,1970-01-01T00:00:00.000Z,Symbol(s)]`},
		{`new Map([["a", new Set([1])]])`, `Map{"a":Set[1]}`},
		{`new Uint8Array(2)`, `[0,0]`},
		{`const loop = {}; loop.self = loop; loop`, `{"self":[circular]}`},
		{`await Promise.resolve(3)`, `3`},
		{`(async () => 4)()`, `4`},
		{`await new Promise((done) => setTimeout(done, 5, "late"))`, `late`},
		{`let n = 0; for (let i = 0; i < 1.1e6; i++) { await null; n++ }; n`, `1100000`},
		{`for (const x of [1]) { "unseen" } // nor this`, ``},
		{`while (false) {} "seen"`, `seen`},
		{`btoa("é!") + atob("6SE")`, `6SE=é!`},
		{`"big"; const unseen = 1`, ``},
		{"const p = 1, q = 2\n{p, q}", `{"p":1,"q":2}`},
		{`{a: 1, b: [2]};`, `{"a":1,"b":[2]}`},
		{"if (true)\n{ 5 }", `5`},
		{`const kept = 6; return {kept}`, `{"kept":6}`},
		{`kept`, `6`},
		{`if (kept) return "early"; return "late"`, `early`},
		{`new Date(0).getTimezoneOffset()`, `0`},
	} {
		h.value(c[0], c[1])
	}
	text := h.value(`console.log("a", {b: 1}); print(2); setTimeout(() => console.error("c"), 1); 3`, `3`)
	wantWords(t, text, "a {\"b\":1}\n2\nc\n3\n[cell ")
	wantWords(t, h.value(`await Promise.race([1, new Promise((done) => setTimeout(done, 1e6))])`, `1`), "timers that the cell did not await were dropped: 1")
}

func TestDeclaringAgain(t *testing.T) {
	t.Parallel()
	h := newHost(t, setup{})
	for range 2 {
		h.value(`const a = 1; let b = 2, c; const {d, e: [f]} = {d: 3, e: [4]}; class G { h() { return 5 } } function i() { return 6 }`, ``)
		h.value(`[a, b, c, d, f, new G().h(), i()]`, `[1,2,undefined,3,4,5,6]`)
		h.value("let best\nfor (const n of [1, 2]) if (!best) best = n\nc = best = best + 10", `11`)
	}
	h.value(`const a = a + 1; a`, `2`)
	h.fails(`let ruined = missing()`, core.ErrFailed)
	h.value(`let ruined = 7; ruined`, `7`)
	h.value(`const tools = 1`, ``)
	h.value(`typeof tools.echo`, `function`)

	// The same words stay as they are everywhere else.
	for _, c := range [][2]string{
		{`"x; const y = 1"`, `x; const y = 1`},
		{"`\nconst y = ${`\nlet z`}`", "\nconst y = \nlet z"},
		{`/; const y/.source`, `; const y`},
		{"// it's a class Z {\nconst z = 8 /* let z */\nz", `8`},
		{`{ const inner = 1 } typeof inner`, `undefined`},
		{`const fs = []; for (let i = 0; i < 2; i++) fs.push(() => i); fs.map((f) => f())`, `[0,1]`},
		{`const o = {const: 1, let: 2, class: 3, return: 4}; o.const / o.let / o.return`, `0.125`},
		{"const K = class Named {}\nclass L extends K {}\n[new L() instanceof K, typeof Named]", `[true,"undefined"]`},
		{`let s = String(a, b, d); b`, `2`},
	} {
		h.value(c[0], c[1])
	}
}

func TestErrorsGiveTheCellsOwnLine(t *testing.T) {
	t.Parallel()
	h := newHost(t, setup{})
	h.value("const x = 1\nfunction f(o) {\n  return o.a.b\n}", ``)
	h.fails("print('before')\nawait null\nconst y = 2\nf({})", core.ErrFailed,
		"TypeError", "at line 3 of cell 1: return o.a.b\n  at line 4: f({})", "before")
	h.value(`x + y`, `3`)
	h.fails("const z = 1\nconst = 2", core.ErrFailed, "SyntaxError", "at line 2: const = 2")
	h.fails("\n\nawait tools.nothing()", core.ErrFailed, "nothing: not_found", "at line 3")
	for _, code := range []string{`tools.echo({}).text`, `await tools.echo({}).data`, `const {data} = tools.echo({})`} {
		h.fails("\n"+code, core.ErrFailed, "write (await tools.echo(…))", "at line 2")
	}
	h.fails(`throw {code: 5}`, core.ErrFailed, `uncaught {"code":5}`)
	h.fails(`setTimeout(() => { throw new RangeError("late") })`, core.ErrFailed, "RangeError: late")
	h.fails(`await new Promise(() => {})`, core.ErrFailed, "nothing can settle")
	h.fails(`function deep() { deep() } deep()`, core.ErrFailed, "stack overflow")
	for _, code := range []string{`require("fs")`, `fetch("x")`, `await import("os")`, `import fs from "fs"`} {
		h.fails(code, core.ErrFailed, "no modules")
	}
	h.value(`[typeof std, typeof os, typeof hostCall, typeof control].join()`, `undefined,undefined,undefined,undefined`)
}

func TestOutputIsCapped(t *testing.T) {
	t.Parallel()
	h := newHost(t, setup{})
	for _, code := range []string{
		`for (let i = 0; i < 5000; i++) print("line", i, "of many"); "the end"`,
		`"é".repeat(3e6) + "the end"`,
		`print(Array(1e5).fill(Array(1e5).fill("wide"))); "the end"`,
	} {
		res, err := h.run(code)
		if err != nil || len(res.Text) > core.DefaultMaxOutputBytes {
			t.Errorf("%s: %d bytes, %v", code, len(res.Text), err)
		}
		wantWords(t, res.Text, "the output was cut", "the end\n", "[cell ")
	}
}

func TestBadArguments(t *testing.T) {
	t.Parallel()
	h := newHost(t, setup{})
	for args, want := range map[evaltools.EvalArgs]string{
		{Code: "1", Language: "python"}:      "there is js",
		{Code: "1", TimeoutSeconds: 1 << 30}: "at most 600",
		{Code: strings.Repeat("1;", 1<<20)}:  "256 KiB",
		{Code: "1", Language: "JavaScript "}: "1\n[cell 1]",
	} {
		res, _ := h.set.Call(t.Context(), evalCall(args))
		wantWords(t, res.Text, want)
	}
}

func TestConversationsAreApart(t *testing.T) {
	t.Parallel()
	h := newHost(t, setup{cells: evaltools.Options{MaxIdleInterpreters: 2}})
	in := func(conversation string, args evaltools.EvalArgs) string {
		call := evalCall(args)
		call.Conversation = conversation
		res, _ := h.set.Call(t.Context(), call)
		return res.Text
	}
	for i := range 4 {
		wantWords(t, in(fmt.Sprint(i), evaltools.EvalArgs{Code: fmt.Sprintf("var mine = (mine ?? 0) + %d; mine", 10+i)}), fmt.Sprint(10+i, "\n[cell 1]"))
	}
	if text := in("3", evaltools.EvalArgs{Code: "mine"}); text != "13\n[cell 2]" {
		t.Errorf("a recent conversation: %s", text)
	}
	wantWords(t, in("0", evaltools.EvalArgs{Code: "mine"}), "restored the state of cell 1", "\n10\n")
	wantWords(t, in("0", evaltools.EvalArgs{Code: "typeof mine", Reset: true}), "undefined\n[cell 1]")
	h.set.Forget("3")
	wantWords(t, in("3", evaltools.EvalArgs{Code: "typeof mine"}), "undefined\n[cell 1]")
	h.cells.Close()
	wantWords(t, in("1", evaltools.EvalArgs{Code: "1"}), "unavailable")
}

func BenchmarkWarmCell(b *testing.B) {
	h := newHost(b, setup{})
	h.value(`let n = 0`, ``)
	for b.Loop() {
		h.value(`const m = n + 1; m`, `1`)
	}
}

func BenchmarkFirstCell(b *testing.B) {
	h := newHost(b, setup{})
	for b.Loop() {
		h.value(`1 + 1`, `2`)
		b.StopTimer()
		h.set.Forget("")
		b.StartTimer()
	}
}
