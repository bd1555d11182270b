package helper

import (
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func FuzzPlan(f *testing.F) {
	f.Add("caf\xe9", 7)
	f.Add("", -1)
	f.Fuzz(func(t *testing.T, text string, n int) {
		_, _ = decodePlan([]byte(text)) // it must not panic
		mounts := []Mount{{Kind: Link, Path: text, Target: "t", Tree: n, Mode: 0o644, Pins: []string{text}, NoFollow: true}}
		want := &Plan{
			Path: text, Dir: "d", Argv: []string{"", text}, Env: []string{"e"}, GraceMillis: n, Mounts: mounts, Covers: mounts,
			SwitchUser: true, UID: 1, GID: 2, Landlock: 3, Rules: []Rule{{text, Write}}, Filter: []Instruction{{1, 2, 3, 0xc000003e}}, Processes: 4, MemoryKiB: 5, FileKiB: 6,
		}
		data := want.Encode()[intBytes:]
		if got, err := decodePlan(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
		if _, err := decodePlan(data[:len(data)-1]); err == nil {
			t.Error("a plan that was cut short was accepted")
		}
	})
}

func TestImportsNothingThatIsInitialisedLate(t *testing.T) {
	imports := func(packages ...string) []string {
		out, err := exec.Command("go", append([]string{"list", "-deps"}, packages...)...).Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.Fields(string(out))
	}
	early, ours := imports("os", "strconv"), imports(".")
	for _, name := range ours[:len(ours)-1] {
		if !slices.Contains(early, name) {
			t.Errorf("importing %s would slow every command", name)
		}
	}
}
