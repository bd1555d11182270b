//go:build unix

package jail

import (
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/tools-exec/internal/mask"
)

func TestSeatbeltDeniesLastAndKeepsNamesOutOfTheProfile(t *testing.T) {
	config := Config{Root: `/w")(allow default)("`, WriteRoot: true, Private: "/p"}
	args := config.Seatbelt("/bin/x", []mask.Mask{{Path: ".git", Readable: true}, {Path: "a/.env"}})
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
