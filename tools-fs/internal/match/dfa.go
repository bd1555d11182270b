package match

import (
	"bytes"
	"context"
	"encoding/binary"
	"regexp/syntax"
	"slices"

	"example.com/toolports.git/tools-fs/internal/budget"
)

const (
	// maxCacheBytes bounds an automaton. A full one is thrown away and built again.
	maxCacheBytes = 4 << 20
	// smallCacheBytes is enough for most patterns, and needs no reservation.
	smallCacheBytes = 256 << 10
)

// A state is the offset of its row in the table, or one of these.
const (
	unknown  = -1 - iota // not worked out yet
	matched              // the line matches
	hopeless             // nothing more on this line can match
	gaveUp               // the context has ended
)

// What precedes a state, which is all that ^ and \b need to know.
const (
	afterLineStart = iota
	afterWord
	afterOther
)

// A dfa is a deterministic automaton for "some part of this line matches",
// built one transition at a time as the text asks for them.
type dfa struct {
	ctx      context.Context
	prog     *syntax.Prog
	alphabet *alphabet

	table []int32
	// A state's key is what precedes it, then the instructions that it waits at.
	keys    []string
	states  map[string]int32
	bytes   int
	release func() // gives back the memory for a large cache, if it was reserved

	// Scratch space for one transition.
	visited        []uint64
	step           uint64
	stack, waiting []uint32
	key            []byte
}

// start returns the state at the start of a line, which is always 0.
func (d *dfa) start() int32 {
	if d.states == nil {
		d.visited, d.states = make([]uint64, len(d.prog.Inst)), map[string]int32{}
		d.intern([]byte{afterLineStart})
	}
	return 0
}

// midLine returns a state inside a line, with no match under way.
func (d *dfa) midLine() int32 { return d.intern([]byte{afterOther}) }

// isIdle reports whether no match is under way in a state.
func (d *dfa) isIdle(state int32) bool { return len(d.keys[int(state)/len(d.alphabet.samples)]) == 1 }

// search returns an offset in the first of the lines that matches, or -1.
func (d *dfa) search(lines []byte) int {
	if len(lines) == 0 {
		return -1
	}
	return d.finish(lines, d.start())
}

// finish is search from a state, for text that ends at the end of a line.
func (d *dfa) finish(text []byte, state int32) int {
	for at := 0; ; state = d.start() {
		var used int
		used, state = d.run(text[at:], len(text)-at, state)
		at += used
		switch {
		case state == matched:
			return at
		case state == gaveUp:
			return -1
		case state == hopeless:
			skip := bytes.IndexByte(text[at:], '\n') + 1
			at += skip
			if skip == 0 || at == len(text) {
				return -1
			}
		case !bytes.HasSuffix(text, []byte{'\n'}) && d.transition(state, classLineEnd) == matched:
			return max(at-1, 0)
		default:
			return -1
		}
	}
}

// run takes the characters that start in text[:limit]. It stops before the one
// that leads to a negative state.
func (d *dfa) run(text []byte, limit int, state int32) (at int, _ int32) {
	for {
		at, state = followKnown(d.table, &d.alphabet.ofByte, text[:limit], at, state)
		if at >= limit {
			return at, state
		}
		class, size := d.alphabet.next(text[at:])
		state = d.transition(state, class)
		if state < 0 {
			return at, state
		}
		at += size
	}
}

// followKnown follows known transitions. It is the hot loop, and is kept apart so that
// its variables stay in registers.
func followKnown(table []int32, ofByte *[256]int32, text []byte, at int, state int32) (int, int32) {
	for ; at < len(text); at++ {
		next := table[state+ofByte[text[at]]]
		if next < 0 {
			break
		}
		state = next
	}
	return at, state
}

func (d *dfa) transition(state, class int32) int32 {
	if next := d.table[state+class]; next != unknown {
		return next
	}
	if d.ctx.Err() != nil {
		return gaveUp
	}
	if d.bytes > smallCacheBytes && d.release == nil {
		release, err := budget.Reserve(d.ctx, 2*maxCacheBytes) // the table doubles as it grows
		if err != nil {
			return gaveUp
		}
		d.release = release
	}
	key := d.keys[int(state)/len(d.alphabet.samples)]
	if d.bytes > maxCacheBytes {
		d.table, d.keys, d.bytes = d.table[:0], d.keys[:0], 0
		clear(d.states)
		d.intern([]byte{afterLineStart})
		state = d.intern([]byte(key))
	}
	next := d.successor(key, d.alphabet.samples[class])
	d.table[state+class] = next
	return next
}

// successor returns the state after r, which is -1 for the end of the line.
func (d *dfa) successor(key string, r rune) int32 {
	before := [...]rune{afterLineStart: -1, afterWord: 'a', afterOther: ' '}[key[0]]
	d.stack = append(d.stack[:0], uint32(d.prog.Start)) // a match may begin anywhere
	for i := 1; i < len(key); i += 2 {
		d.stack = append(d.stack, uint32(key[i])|uint32(key[i+1])<<8)
	}
	switch {
	case d.advance(syntax.EmptyOpContext(before, r), r):
		return matched
	case r < 0:
		return d.start()
	case len(d.waiting) == 0 && d.prog.StartCond()&(syntax.EmptyBeginText|syntax.EmptyBeginLine) != 0:
		return hopeless
	}
	d.key = append(d.key[:0], afterOther)
	if syntax.IsWordChar(r) {
		d.key[0] = afterWord
	}
	slices.Sort(d.waiting)
	for _, pc := range slices.Compact(d.waiting) {
		d.key = binary.LittleEndian.AppendUint16(d.key, uint16(pc)) // see maxInstructions
	}
	return d.intern(d.key)
}

// advance runs the instructions on the stack until each has consumed r and is
// waiting, or has failed. It reports whether one reached a match before r.
func (d *dfa) advance(here syntax.EmptyOp, r rune) bool {
	d.step++
	d.waiting = d.waiting[:0]
	for len(d.stack) > 0 {
		pc := d.stack[len(d.stack)-1]
		d.stack = d.stack[:len(d.stack)-1]
		if d.visited[pc] == d.step {
			continue
		}
		d.visited[pc] = d.step
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstAlt, syntax.InstAltMatch:
			d.stack = append(d.stack, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstCapture:
			d.stack = append(d.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^here == 0 {
				d.stack = append(d.stack, inst.Out)
			}
		case syntax.InstFail:
		default:
			if r >= 0 && inst.MatchRune(r) {
				d.waiting = append(d.waiting, inst.Out)
			}
		}
	}
	return false
}

func (d *dfa) intern(key []byte) int32 {
	state, known := d.states[string(key)]
	if !known {
		const overhead = 64
		state = int32(len(d.table))
		d.keys = append(d.keys, string(key))
		d.states[d.keys[len(d.keys)-1]] = state
		for range d.alphabet.samples {
			d.table = append(d.table, unknown)
		}
		d.bytes += 4*len(d.alphabet.samples) + len(key) + overhead
	}
	return state
}
