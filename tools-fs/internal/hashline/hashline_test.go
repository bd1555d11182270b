package hashline

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestFollow(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		want          []int
	}{
		"shifted":                {"a } b }", "x a } b }", []int{1, 2, 3, 4}},
		"changed":                {"a b c", "a x c", []int{0, Lost, 2}},
		"moved alone":            {"a b c", "c a b", []int{1, 2, 0}},
		"moved with its block":   {"f x } g y } h", "g y } f x } h", []int{3, 4, 5, 0, 1, Lost, 6}},
		"one twin deleted":       {"a } } b", "a } b", []int{0, Lost, Lost, 2}},
		"a twin inserted":        {"a } b", "a } x } b", []int{0, Lost, 4}},
		"twin of a deleted line": {"a } x } b", "a } b", []int{0, Lost, Lost, Lost, 2}},
		"no landmarks":           {"} } }", "x } } }", []int{1, 2, 3}},
		"edited and copied":      {"a total=1 b c", "a total=2 b c total=1", []int{0, Lost, 2, 3}},
		"values swapped":         {"a: on b: off", "a: off b: on", []int{0, Lost, Lost, Lost}},
		"a function replaced":    {"f x nil a b c d", "a b c d g nil y", []int{Lost, Lost, Lost, 0, 1, 2, 3}},
		"emptied":                {"a b", "", []int{Lost, Lost}},
	} {
		if got := Follow(strings.Fields(c.before), strings.Fields(c.after)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func FuzzFollow(f *testing.F) {
	f.Add("a}b}c", "b}a}xc")
	f.Fuzz(func(t *testing.T, a, b string) {
		before, after := strings.Split(a, ""), strings.Split(b, "")
		for i, j := range Follow(before, after) {
			if j != Lost && before[i] != after[j] || a == b && i != j {
				t.Fatalf("line %d went to %d", i, j)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"12#a3f1", "0", " 1#00FF\ttext", "12", "0#0000", "-1#abcd", "1#+abc"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if a, ok := Parse(s); ok && a.Line > 0 {
			if again, _ := Parse(a.String()); again != a || !strings.Contains(strings.ToLower(s), a.String()) {
				t.Fatalf("%q was read as %v", s, a)
			}
		}
	})
}

func TestSnapshotsAreBounded(t *testing.T) {
	s := NewSnapshots(3 * (1024 + entryOverhead))
	var versions []string
	for i := range 4 {
		versions = append(versions, s.Keep("f", bytes.Repeat([]byte{byte(i)}, 1024)))
		s.Get("f", versions[0]) // in use, so it stays
	}
	for i, want := range []bool{true, false, true, true} {
		if _, kept := s.Get("f", versions[i]); kept != want {
			t.Errorf("version %d kept: %v", i, kept)
		}
	}
	if _, kept := s.Get("other", versions[0]); kept {
		t.Error("a version served another path")
	}
}
