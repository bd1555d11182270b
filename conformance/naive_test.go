package conformance

import (
	"slices"
	"strings"
	"testing"
)

// A mistake is a flaw that a naive tool can have, and the vectors meant for it.
type mistake struct {
	name string
	// caughtBy holds patterns for Subject.Select, with spaces between them. One that
	// starts with ~ is for a vector whose advice alone catches the mistake.
	caughtBy string
}

// checkMistakes tests a set. The careful subject, whose flaw is "", must pass
// all of it. With each mistake it must fail the vectors meant for that, at their
// full severity and not in their twins. Every vector with a twin must be meant for some mistake.
func checkMistakes(t *testing.T, setName string, subject func(flaw string) Subject, mistakes []mistake) {
	t.Run("careful", func(t *testing.T) {
		t.Parallel()
		careful := subject("")
		careful.Select = []string{setName}
		Run(t, careful)
	})
	var all []string
	for _, m := range mistakes {
		patterns := strings.Fields(strings.ReplaceAll(m.caughtBy, "~", ""))
		all = append(all, patterns...)
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			naive := subject(m.name)
			naive.Select = patterns
			for _, result := range check(t, naive).Results {
				switch {
				case result.Status == Skipped:
					t.Logf("%s was skipped: %s", result.ID, result.Reason)
				case result.Status != Failed:
					t.Errorf("%s did not catch the mistake: %s", result.ID, result.Status)
				case result.Findings[0].Twin:
					t.Errorf("%s failed in its twin: %s", result.ID, result.explain())
				case result.Severity == Hardening && !isAboutHardening(result.ID) && !strings.Contains(m.caughtBy, "~"+result.ID):
					t.Errorf("%s found only a hardening: %s", result.ID, result.explain())
				}
			}
		})
	}
	for _, v := range builtin().set(setName).Vectors {
		if v.twin != nil && !slices.ContainsFunc(all, v.matches) {
			t.Errorf("no naive tool is meant to fail %s", v.ID)
		}
	}
}

func isAboutHardening(id string) bool {
	return slices.ContainsFunc(builtin().vectors, func(v *vector) bool { return v.ID == id && v.class.Severity == Hardening })
}

func check(t *testing.T, subject Subject) *Report {
	t.Helper()
	report, err := Check(t.Context(), subject)
	if err != nil {
		t.Fatal(err)
	}
	return report
}
