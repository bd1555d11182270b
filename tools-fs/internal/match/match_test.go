package match

import (
	"bytes"
	"context"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/sys/cpu"
)

// expected returns the end of each line that regexp matches.
func expected(re *regexp.Regexp, text []byte) (ends []int) {
	at := 0
	for line := range bytes.Lines(text) {
		at += len(line)
		if body, ended := bytes.CutSuffix(line, []byte("\n")); ended {
			line = bytes.TrimSuffix(body, []byte("\r"))
		}
		if re.Match(line) {
			ends = append(ends, at)
		}
	}
	return ends
}

func found(t *testing.T, f *Finder, text []byte) (ends []int) {
	for from := 0; from < len(text); {
		at, end := f.FindLine(text[from:])
		if at < 0 {
			break
		}
		if at >= end || bytes.IndexByte(text[from+at:from+end-1], '\n') >= 0 {
			t.Fatalf("offset %d is not in the line that ends at %d", at, end)
		}
		from += end
		ends = append(ends, from)
	}
	return ends
}

// compare holds every way of searching to regexp, and reports whether a sieve was used.
func compare(t *testing.T, expr string, text []byte) (sieved bool) {
	t.Helper()
	re, err := regexp.Compile(expr)
	p, ourErr := Compile(expr)
	if err != nil || ourErr != nil {
		if ourErr == nil {
			t.Fatalf("%q compiles only here", expr)
		}
		return false
	}
	want, bare := expected(re, text), *p
	bare.sieve = nil
	for name, p := range map[string]*Pattern{"whole": p, "automaton alone": &bare} {
		if got := found(t, p.NewFinder(t.Context()), text); !slices.Equal(got, want) {
			t.Fatalf("%s: %q in %q: lines end at %v, want %v", name, expr, text, got, want)
		}
	}
	if got := foundPortably(t, p.NewFinder(t.Context()), text); !slices.Equal(got, want) {
		t.Fatalf("portable: %q in %q: lines end at %v, want %v", expr, text, got, want)
	}
	compareStream(t, re, p, text[:lineEnd(text, 0)])
	compareStream(t, re, p, bytes.ReplaceAll(text, []byte("\n"), nil))
	return p.sieve != nil
}

func foundPortably(t *testing.T, f *Finder, text []byte) []int {
	defer func(had bool) { cpu.X86.HasAVX2 = had }(cpu.X86.HasAVX2)
	cpu.X86.HasAVX2 = false
	return found(t, f, text)
}

// compareStream uses windows so small that a line has many edges. The second
// margin is the least that lets the sieve skip a window.
func compareStream(t *testing.T, re *regexp.Regexp, p *Pattern, line []byte) {
	t.Helper()
	if len(line) == 0 {
		return
	}
	want, f := expected(re, line) != nil, p.NewFinder(t.Context())
	for _, margin := range []int{utf8.UTFMax, min(p.longest, 100) + utf8.UTFMax + 1} {
		for _, step := range []int{1, 7, 40} {
			_, at, err := f.findInWindow(bytes.NewReader(line), make([]byte, 2*margin+step), margin)
			if err != nil || at >= 0 != want {
				t.Fatalf("stream, margin %d, step %d: %q in %q: %d, %v", margin, step, re, line, at, err)
			}
		}
	}
}

var (
	letters = []string{"a", "b", "k", "s", "K", "Z", "q", "_", "7", " ", "é", "É", "ſ", "\u212a", "語", "🙂", "ß", "ẞ", "\uFFFD"}
	noise   = []string{"\n", "\n", "\r\n", "\r", "\xff", "\xe8\xaa", "\xc3", "\x00", "...................................."}
	atoms   = []string{".", `\w`, `\W`, `\d`, `\s`, `\b`, `\B`, "^", "$", `\A`, `\z`, "[a-k]", "[^a]", "[éq]", "[Z語]", `\pL`, `\p{Han}`, `[à-ɏ]`, `\r`, `\n`, "(?s:.)", "(?m:$)", "()"}
)

func pick(random *rand.Rand, from []string) string { return from[random.IntN(len(from))] }

func randomExpr(random *rand.Rand, depth int) string {
	var out strings.Builder
	for range 1 + random.IntN(4) {
		n := random.IntN(12)
		switch {
		case n < 6 || depth == 0:
			out.WriteString(pick(random, letters))
		case n < 9:
			out.WriteString(pick(random, atoms))
		case n == 9:
			out.WriteString("(?i:" + randomExpr(random, depth-1) + ")")
		default:
			out.WriteString("(" + randomExpr(random, depth-1) + "|" + randomExpr(random, depth-1) + ")")
		}
		if random.IntN(4) == 0 {
			out.WriteString(pick(random, []string{"*", "+", "?", "{2}", "{1,3}", "+?"}))
		}
	}
	return out.String()
}

func TestAgreesWithRegexp(t *testing.T) {
	const rounds = 2500
	random, sieved := rand.New(rand.NewPCG(8, 1)), 0
	for range rounds {
		var text []byte
		for range random.IntN(300) {
			if random.IntN(6) == 0 {
				text = append(text, pick(random, noise)...)
			} else {
				text = append(text, pick(random, letters)...)
			}
		}
		if compare(t, randomExpr(random, 2), text) {
			sieved++
		}
	}
	if sieved < rounds/4 {
		t.Errorf("only %d patterns had a sieve", sieved)
	}
}

func FuzzAgreesWithRegexp(f *testing.F) {
	f.Add(`(?i)mistake|\bfoo$`, []byte("a miſta\u212ae\nfoo\r\nfoo\r"))
	f.Add(`[A-Z]{2}\d+.é`, []byte("AB12\xffé\n"+strings.Repeat("x", 70)))
	f.Add(strings.Repeat("ab", 40), []byte(strings.Repeat("ab", 39)+"\n"))
	f.Fuzz(func(t *testing.T, expr string, text []byte) {
		if len(expr) < 200 {
			compare(t, expr, text)
		}
	})
}

// This pattern has more states than the cache can hold.
func TestCacheOverflow(t *testing.T) {
	random, text := rand.New(rand.NewPCG(8, 2)), make([]byte, 120_000)
	for i := range text {
		text[i] = "ae"[random.IntN(2)]
		if i%3000 == 2999 {
			text[i] = '\n'
		}
	}
	const expr = `a[ae]{22}$`
	compare(t, expr, text)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	p, _ := Compile(expr)
	if got := found(t, p.NewFinder(ctx), text); got != nil {
		t.Errorf("a canceled search went on to find %v", got)
	}
}

func TestStreamAcrossBufferEdges(t *testing.T) {
	p, _ := Compile(`é語$`)
	for shift := range 28 {
		pad := windowBytes - shift/14*marginBytes - shift%14 + 1
		for ending, want := range map[string]bool{"": true, "\n": true, "\r\n": true, "\r": false, "x\n": false} {
			line := strings.Repeat("x", pad) + "é語" + ending
			if _, got, err := p.NewFinder(t.Context()).FindInStream(iotest.HalfReader(strings.NewReader(line))); got >= 0 != want || err != nil {
				t.Errorf("after %d bytes, ending %q: %v, %v", pad, ending, got, err)
			}
		}
	}
}

func TestSkipAgreesWithPortable(t *testing.T) {
	p, _ := Compile(`Zq.7|(?i)kob`)
	for size := 20; size < 200; size++ {
		for at := range size - 3 {
			text := bytes.Repeat([]byte{'.'}, size)
			copy(text[at:], "KoB")
			end := size - p.sieve.offsets[probes-1]
			if fast, slow := p.sieve.skip(text, 0, end), p.sieve.skipPortable(text, 0, end); fast != slow {
				t.Fatalf("a needle at %d of %d: skip gives %d, its twin %d", at, size, fast, slow)
			}
		}
	}
}
