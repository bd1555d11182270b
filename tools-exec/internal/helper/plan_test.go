package helper

import (
	"reflect"
	"testing"
)

func FuzzPlan(f *testing.F) {
	f.Add("caf\xe9", 7)
	f.Add("", -1)
	f.Fuzz(func(t *testing.T, text string, n int) {
		_, _ = decodePlan([]byte(text)) // it must not panic
		mounts := []Mount{{Kind: Link, Path: text, Target: "t", Tree: n, Pins: []string{text}}}
		want := &Plan{
			Path: text, Dir: "d", Argv: []string{"", text}, Env: []string{"e"}, GraceMillis: n, Mounts: mounts, Covers: mounts,
			SwitchUser: true, UID: 1, GID: 2, Landlock: 3, Rules: []Rule{{text, Write}}, NoInet: true, NoUnix: true, Processes: 4, MemoryKiB: 5, FileKiB: 6,
		}
		data := want.Encode()[4:]
		if got, err := decodePlan(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
		if _, err := decodePlan(data[:len(data)-1]); err == nil {
			t.Error("a plan that was cut short was accepted")
		}
	})
}
