package place

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"example.com/toolports.git/core"
)

// AnySpelling returns a policy whose denials hold however a name's accents are
// stored: composed, as people type them, or decomposed, as macOS often saves them.
func AnySpelling(policy core.PathPolicy) core.PathPolicy {
	return core.PathPolicyFunc(func(rel string, access core.Access) bool {
		allowed := policy.Allows(rel, access)
		if !allowed || !strings.ContainsFunc(rel, beyondASCII) {
			return allowed
		}
		if !policy.Allows(norm.NFC.String(rel), access) {
			return false
		}
		// A policy that lists what it allows refuses every name that it does not
		// know. Only a refusal of this name in particular is a rule about it.
		decomposed := norm.NFD.String(rel)
		return policy.Allows(decomposed, access) || !policy.Allows(otherName(decomposed), access)
	})
}

func beyondASCII(r rune) bool { return r >= utf8.RuneSelf }

// otherName returns a path of the same shape that no rule about accents names.
func otherName(rel string) string {
	return strings.Map(func(r rune) rune {
		if beyondASCII(r) {
			return '_'
		}
		return r
	}, rel)
}
