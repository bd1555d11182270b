package core

import "testing"

func TestTheShortcutClearsNoProtectedName(t *testing.T) {
	for prefix, names := range map[string][]string{"dir/": protectedNames, "dir/name": protectedEndings} {
		for _, name := range names {
			if isOrdinary(prefix + name) {
				t.Errorf("isOrdinary clears %s", prefix+name)
			}
		}
	}
}
