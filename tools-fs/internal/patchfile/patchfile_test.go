package patchfile

import "testing"

func FuzzPatch(f *testing.F) {
	f.Add("--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n@@\n+d\n", "a\nb")
	f.Add("*** Begin Patch\n*** Update File: x\n*** Move to: y\n@@ a\n-b\n+c\n*** End of File\n*** End Patch\n", "a\nb\n")
	f.Add("diff --git \"a/x y\" \"b/x y\"\nold mode 100644\nnew mode 100755\n", "")
	f.Fuzz(func(t *testing.T, patch, content string) {
		files, _ := Parse(patch)
		for _, file := range files {
			splices, _ := Splices(content, file.Hunks)
			end := 0
			for _, s := range splices {
				if s.Start < end || s.End < s.Start || s.End > len(content) {
					t.Fatalf("%+v in %q", splices, content)
				}
				end = s.End
			}
		}
	})
}
