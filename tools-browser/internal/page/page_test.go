package page

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestChanges(t *testing.T) {
	for _, c := range [][3]string{
		{"a b c", "a b c", ""},
		{"a b c", "a B c", "+ B"},
		{"a b c", "a c", "- b"},
		{"a b c d", "d a b c", "+ d"},
		{"a x x b", "a x b", "- x"},
		{"a 1 2 3 4 5 b", "a b c", "- 1,- 2,- 3,- (and 2 more lines),+ c"},
	} {
		changes, _ := Changes(strings.Fields(c[0]), strings.Fields(c[1]))
		if got := strings.Join(changes, ","); got != c[2] {
			t.Errorf("%s to %s: %s", c[0], c[1], got)
		}
	}
}

func TestAChangeComesUnderItsHeading(t *testing.T) {
	const before = "## Todo,a,b,## Done,c"
	for after, want := range map[string]string{
		"## Todo,a,b,## Done,c":          "",
		"## Todo,b,## Done,c,a":          "  ## Done,+ a",
		"## Todo,A,b,x,## Done":          "  ## Todo,+ A,+ x,  ## Done,- c",
		"## Todo,a,b,## Done,c,## New,d": "+ ## New,+ d",
	} {
		changes, _ := Changes(strings.Split(before, ","), strings.Split(after, ","))
		if got := strings.Join(changes, ","); got != want {
			t.Errorf("%s: %s", after, got)
		}
	}
}

func TestNoChangeIsMissed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (lines []string) {
		for range random.IntN(8) {
			lines = append(lines, fmt.Sprint(random.IntN(5)))
		}
		return lines
	}
	for range 5000 {
		before, after := text(), text()
		changes, _ := Changes(before, after)
		missed := slices.ContainsFunc(after, func(line string) bool { return !slices.Contains(before, line) && !slices.Contains(changes, "+ "+line) })
		if missed || slices.Equal(before, after) != (len(changes) == 0) {
			t.Fatalf("%v to %v: %v", before, after, changes)
		}
	}
}

// A page that has taken the browser over can send any snapshot.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"strings":["#document","BUTTON","#text","Go","block","visible","LABEL","for","id","IFRAME","SUMMARY","OPTION"],"documents":[
		{"nodes":{"parentIndex":[-1,0,1,0,0],"nodeName":[0,1,2,6,9],"nodeValue":[-1,-1,3],"backendNodeId":[1,2,3,4,5],"attributes":[[],[8,3],[],[7,3]],
			"contentDocumentIndex":{"index":[4],"value":[1]}},
		"layout":{"nodeIndex":[1,2,3,4],"styles":[[4,5,0,0,0,0,0],[4,5,0,0,0,0,0],[4,5,0,0,0,0,0],[4,5,0,0,0,0,0]],"bounds":[[0,0,9,9],[0,0,9,9],[0,0,9,9],[0,0,9,9]]}},
		{"nodes":{"parentIndex":[-1],"nodeName":[0],"contentDocumentIndex":{"index":[0],"value":[1]}}}]}`))
	f.Add([]byte(`{"strings":["SUMMARY","visible"],"documents":[{"nodes":{"parentIndex":[-1],"nodeName":[0]},"layout":{"nodeIndex":[0],"styles":[[1,1,1,1,1,1,1]]}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse(data)
		if err != nil {
			return
		}
		last := 0
		refs := Refs{Next: func() int {
			last++
			return last
		}}
		refs.Assign(p)
		p.Named("go")
		for _, line := range p.Lines() {
			if len(line) > maxLineBytes+maxNameBytes {
				t.Errorf("a line has %d bytes", len(line))
			}
		}
	})
}
