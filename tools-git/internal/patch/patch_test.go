package patch

import (
	"strings"
	"testing"
)

func FuzzNames(f *testing.F) {
	for _, name := range []string{"a", "na\xefve", "a\nb", `"q"`, "żółw"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if shown := Display(name); shown != name && Undisplay(shown) != name || strings.Contains(shown, "\n") {
			t.Errorf("%q is shown as %s, and read back as %q", name, shown, Undisplay(shown))
		}
	})
}

// Whatever a refused file holds, none of it is passed on, and the next file is.
func FuzzReader(f *testing.F) {
	f.Add("diff --git a/open b/open\n@@ -1 +1 @@\nrename to open", "@@\n* Unmerged path \ndiff --git ")
	f.Fuzz(func(t *testing.T, content, noise string) {
		var got []string
		r := Reader{Allow: func(f File) bool { return f.Path == "open" }, Emit: func(line string, _ int) { got = append(got, line) }, Done: func(File) {}}
		for line := range strings.SplitSeq(noise, "\n") {
			r.Line(line, 0)
		}
		r.Close()
		got = nil
		diff := "diff --git a/shut b/shut\n@@ -0,0 +1 @@\n+" + strings.ReplaceAll(content, "\n", "\n+") + "\ndiff --git a/open b/open"
		for line := range strings.SplitSeq(diff, "\n") {
			r.Line(line, 0)
		}
		r.Close()
		if len(got) != 1 || got[0] != "diff --git a/open b/open" {
			t.Errorf("passed on %q", got)
		}
	})
}
