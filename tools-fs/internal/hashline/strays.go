package hashline

import "slices"

// sureLandmarks is how many landmarks in a row are taken for the same text,
// wherever they turn up.
const sureLandmarks = 4

// A run is followed lines that are neighbours in both versions.
type run struct{ first, last, landmarks int }

func (f *follower) runs() []run {
	var runs []run
	for i, to := range f.to {
		if to == Lost {
			continue
		}
		if i == 0 || f.to[i-1] == Lost || f.to[i-1]+1 != to {
			runs = append(runs, run{first: i})
		}
		r := &runs[len(runs)-1]
		r.last = i
		if f.isLandmark(f.old[i]) {
			r.landmarks++
		}
	}
	return runs
}

// dropStrays gives up on a short run that has changed places with other lines,
// unless its neighbours closed up behind it. Otherwise it may have been changed
// where it stood while the same text was written elsewhere, as "enabled: true"
// is under another heading.
func (f *follower) dropStrays() {
	runs := f.runs()
	lowest := make([]int, len(runs)+1) // the lowest new place of runs[k:]
	lowest[len(runs)] = len(f.new)
	for k, r := range slices.Backward(runs) {
		lowest[k] = min(lowest[k+1], f.to[r.first])
	}
	var strays []run
	for k, highest := 1, 0; k < len(runs)-1; k++ { // the first and the last hold the file's ends
		r, at := runs[k], f.to[runs[k].first]
		crossed := highest > at || lowest[k+1] < at
		if crossed && r.landmarks < sureLandmarks && !f.closedUp(runs[k-1].last, r, runs[k+1].first) {
			strays = append(strays, r)
		}
		highest = max(highest, at)
	}
	for _, r := range strays {
		for i := r.first; i <= r.last; i++ {
			f.to[i] = Lost
		}
	}
}

// closedUp reports whether nothing took the place of r between the followed
// lines above and below. A single landmark must be all that left.
func (f *follower) closedUp(above int, r run, below int) bool {
	rest := slices.Concat(f.old[above+1:r.first], f.old[r.last+1:below])
	start, end := f.to[above]+1, f.to[below]
	if start > end || end-start > len(rest) {
		return false
	}
	if r.landmarks <= 1 {
		return slices.Equal(f.new[start:end], rest)
	}
	return len(shared(f.new, start, end, rest)) == end-start
}
