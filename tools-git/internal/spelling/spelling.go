// Package spelling makes a path rule hold however a name's accents are stored.
package spelling

import (
	"golang.org/x/text/unicode/norm"

	"example.com/toolports.git/core"
)

// Any returns a policy that refuses a path if the given one refuses it as it is,
// with its accents composed, or with them decomposed.
func Any(paths core.PathPolicy) core.PathPolicy {
	return core.PathPolicyFunc(func(rel string, access core.Access) bool {
		for _, other := range []string{norm.NFC.String(rel), norm.NFD.String(rel)} {
			if other != rel && !paths.Allows(other, access) {
				return false
			}
		}
		return paths.Allows(rel, access)
	})
}
