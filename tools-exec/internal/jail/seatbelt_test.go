//go:build unix

package jail

import (
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/tools-exec/internal/exectest"
	"example.com/toolports.git/tools-exec/internal/mask"
)

func TestSeatbeltDeniesLastAndKeepsNamesOutOfTheProfile(t *testing.T) {
	config := Config{Root: `/w")(allow default)("`, WriteRoot: true, Private: "/p"}
	args := config.Seatbelt("/bin/x", []mask.Mask{{Path: ".git", Kind: mask.ReadOnly}, {Path: "a/.env"}})
	profile := args[len(args)-1]
	ruleFor := func(path string) int {
		i := slices.IndexFunc(args, func(arg string) bool { return strings.HasSuffix(arg, "="+path) })
		name, _, _ := strings.Cut(args[i], "=")
		return strings.Index(profile, `"`+name+`"`)
	}
	if strings.Contains(profile, "allow default") || strings.Contains(profile, "remote ip") {
		t.Errorf("the profile allows too much:\n%s", profile)
	}
	for _, path := range []string{"/.git", "/a/.env", "/a"} {
		if ruleFor(config.Root+path) < strings.LastIndex(profile, "(allow") {
			t.Errorf("an allowance overrides the rule for %s:\n%s", path, profile)
		}
	}
}

// rules returns the profile with each parameter's value in its place.
func rules(args []string) string {
	profile := args[len(args)-1]
	for _, arg := range args[:len(args)-1] {
		if name, value, ok := strings.Cut(arg, "="); ok {
			profile = strings.ReplaceAll(profile, `(param "`+name+`")`, value)
		}
	}
	return profile
}

func TestSeatbeltPinsWhatCouldCarryAPathAway(t *testing.T) {
	cache := exectest.Tree(t, nil)
	config := Config{Root: cache + "/in/w", WriteRoot: true, Private: "/p", Write: []string{cache}, Hide: []string{cache + "/db/missing-wal"}}
	profile := rules(config.Seatbelt("/bin/x", []mask.Mask{{Path: "a/.env"}}))
	for _, dir := range []string{cache, cache + "/in", cache + "/in/w", cache + "/in/w/a", cache + "/db", "/p/tmp", "/p/home"} {
		exectest.Has(t, profile, "(deny file-write-unlink file-write-create (literal "+dir+"))")
	}
	exectest.Has(t, profile, "(deny file-read* file-write* (subpath "+cache+"/db/missing-wal))")
}

func TestSeatbeltShowsNoOtherProcess(t *testing.T) {
	profile := rules((&Config{Root: "/w", Private: "/p", Network: true}).Seatbelt("/bin/x", nil))
	for line := range strings.Lines(profile) {
		if strings.Contains(line, "sysctl-read") && !strings.Contains(line, "(sysctl-name") || strings.Contains(line, `"kern.proc`) || strings.Contains(line, `"kern."`) {
			t.Errorf("this lets other processes be read: %s", line)
		}
	}
	denial := strings.Index(profile, "(deny process-info*)")
	if denial < 0 || denial > strings.Index(profile, "process-info* (target same-sandbox)") {
		t.Errorf("a command should see its own processes alone:\n%s", profile)
	}
}

func TestSeatbeltAdmitsTerminalsAndShims(t *testing.T) {
	profile := rules((&Config{Root: "/w", Private: "/p"}).Seatbelt("/bin/x", nil))
	exectest.Has(t, profile, `"/dev/ptmx"`, "com.apple.sandbox.pty", "com.apple.bsd.dirhelper", `"/Library/Preferences"`)
	if strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("the profile is not balanced:\n%s", profile)
	}
}

func TestSeatbeltOpensOnlyWhatIsWritable(t *testing.T) {
	masks := []mask.Mask{{Path: ".", Kind: mask.Frozen}, {Path: ".git", Kind: mask.Open}}
	config := Config{Root: "/w", WriteRoot: true, Private: "/p", ReadOnly: []string{"/w/.git/hooks"}, Absent: []string{"/w/.git/commondir"}}
	exectest.Has(t, rules(config.Seatbelt("/bin/x", masks)), `(deny file-write* (subpath /w))
(allow file-write* (subpath /w/.git))
(deny file-write* (subpath /w/.git/hooks))
(deny file-write* (subpath /w/.git/commondir))
`, "file-write-create (literal /w/.git))")
	config.WriteRoot = false
	if profile := rules(config.Seatbelt("/bin/x", masks)); strings.Contains(profile, "(allow file-write*") {
		t.Errorf("a mask opened a read-only workspace:\n%s", profile)
	}
}
