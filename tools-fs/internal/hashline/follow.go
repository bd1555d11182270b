package hashline

import (
	"slices"
	"strings"
)

// Lost marks a line that changed, is gone, or could be one of several.
const Lost = -1

// Follow returns the index in after of each line of before, or [Lost].
//
// A diff will not do, because it picks one alignment where several are equally
// good. Here the lines that occur once in each version are landmarks, and a
// repeated line between two landmarks is followed only if every way of aligning
// that stretch puts it in the same place.
//
// Two versions do not tell how one became the other: several changes that
// together read exactly like a move are taken for one.
func Follow(before, after []string) []int {
	f := newFollower(before, after)
	previous := 0
	for i := 1; i < len(f.old); i++ {
		if f.isLandmark(f.old[i]) {
			f.align(previous, i)
			previous = i
		}
	}
	f.dropStrays()
	f.dropLookalikes()
	moved := f.to[1 : len(f.to)-1]
	for i := range moved {
		moved[i] = max(moved[i]-1, Lost)
	}
	return moved
}

// A follower works on lines as numbers, with a landmark added at each end.
type follower struct {
	old, new []int
	text     []string // by number
	counts   []struct{ old, new, at int }
	// landmarks[j] counts those in new[:j].
	landmarks []int
	to        []int
}

func newFollower(before, after []string) *follower {
	f := &follower{text: []string{"", ""}}
	numbers := make(map[string]int, len(before))
	number := func(lines []string) []int {
		out := append(make([]int, 0, len(lines)+2), 0)
		for _, line := range lines {
			n, known := numbers[line]
			if !known {
				n, f.text = len(f.text), append(f.text, line)
				numbers[line] = n
			}
			out = append(out, n)
		}
		return append(out, 1)
	}
	f.old, f.new = number(before), number(after)
	f.counts = make([]struct{ old, new, at int }, len(f.text))
	for _, n := range f.old {
		f.counts[n].old++
	}
	for j, n := range f.new {
		f.counts[n].new++
		f.counts[n].at = j
	}
	f.landmarks = make([]int, len(f.new)+1)
	for j, n := range f.new {
		f.landmarks[j+1] = f.landmarks[j]
		if f.isLandmark(n) {
			f.landmarks[j+1]++
		}
	}
	f.to = slices.Repeat([]int{Lost}, len(f.old))
	f.to[0] = 0
	return f
}

func (f *follower) isLandmark(n int) bool { return f.counts[n].old == 1 && f.counts[n].new == 1 }

// align follows the lines between two neighbouring landmarks of old.
func (f *follower) align(top, bottom int) {
	newTop, newBottom := f.counts[f.old[top]].at, f.counts[f.old[bottom]].at
	f.to[bottom] = newBottom
	switch {
	case bottom == top+1:
	case f.landmarks[newBottom] == f.landmarks[newTop+1] && newTop < newBottom:
		f.alignStretch(top+1, bottom, newTop+1, newBottom)
	default:
		f.alignTorn(top, bottom)
	}
}

// alignStretch handles a stretch whose landmarks are still neighbours. Once the
// lines that only one side has are set aside, one side must contain the other.
func (f *follower) alignStretch(start, end, newStart, newEnd int) {
	inOld, inNew := shared(f.old, start, end, f.new[newStart:newEnd]), shared(f.new, newStart, newEnd, f.old[start:end])
	if len(inOld) <= len(inNew) {
		forced(f.old, inOld, f.new, inNew, func(i, j int) { f.to[i] = j })
	} else {
		forced(f.new, inNew, f.old, inOld, func(j, i int) { f.to[i] = j })
	}
}

// shared returns the indexes in lines[start:end] of those that other has too.
func shared(lines []int, start, end int, other []int) []int {
	has := make(map[int]bool, min(len(other), 64))
	for _, n := range other {
		has[n] = true
	}
	var indexes []int
	for i := start; i < end; i++ {
		if has[lines[i]] {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// forced fits the short sequence into the long one as early and as late as it
// can, and pairs the lines for which the two agree.
func forced(shortLines, short, longLines, long []int, pair func(s, l int)) {
	earliest := make([]int, 0, len(short))
	for _, l := range long {
		if len(earliest) < len(short) && longLines[l] == shortLines[short[len(earliest)]] {
			earliest = append(earliest, l)
		}
	}
	if len(earliest) < len(short) {
		return
	}
	k := len(short) - 1
	for _, l := range slices.Backward(long) {
		if k >= 0 && longLines[l] == shortLines[short[k]] {
			if earliest[k] == l {
				pair(short[k], l)
			}
			k--
		}
	}
}

// alignTorn handles a stretch whose landmarks have parted, as when a block is
// moved. A line goes with the one landmark that it is still joined to.
func (f *follower) alignTorn(top, bottom int) {
	upShift, downShift := f.to[top]-top, f.to[bottom]-bottom
	below, above := top+1, bottom-1
	for below < bottom && f.old[below] == f.new[below+upShift] {
		below++
	}
	for above > top && f.old[above] == f.new[above+downShift] {
		above--
	}
	for i := top + 1; i < bottom; i++ {
		count := f.counts[f.old[i]]
		switch {
		case count.old != count.new:
		case i < below && i <= above:
			f.to[i] = i + upShift
		case i > above && i >= below:
			f.to[i] = i + downShift
		}
	}
}

// dropLookalikes gives up on a line if a new and similar one stands where a
// neighbour expects it: the line was edited, and a copy of it is elsewhere.
func (f *follower) dropLookalikes() {
	edited := func(i, j int) bool {
		return j != f.to[i] && f.counts[f.new[j]].old == 0 && similar(f.text[f.old[i]], f.text[f.new[j]])
	}
	var drop []int
	for i := 1; i < len(f.old)-1; i++ {
		up, down := f.to[i-1], f.to[i+1]
		if f.to[i] != Lost && (up != Lost && edited(i, up+1) || down != Lost && edited(i, down-1)) {
			drop = append(drop, i)
		}
	}
	for _, i := range drop {
		f.to[i] = Lost
	}
}

// similar reports whether most of a survives at the two ends of b.
func similar(a, b string) bool {
	a, b = strings.TrimSpace(a), strings.TrimSpace(b)
	if a == "" {
		return b == ""
	}
	n := min(len(a), len(b))
	head, tail := 0, 0
	for head < n && a[head] == b[head] {
		head++
	}
	for head+tail < n && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return 3*(head+tail) >= 2*len(a)
}
