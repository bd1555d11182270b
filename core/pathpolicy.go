package core

import (
	"slices"
	"strings"
	"unicode"
)

// An Access is something that a tool wants to do with a path.
type Access int

// The kinds of access.
const (
	ReadAccess  Access = iota // read a file, or see its name
	WriteAccess               // create, change, move or delete a file or folder
	ListAccess                // see a folder, and go on to ask about its entries
)

// A PathPolicy says which paths of the workspace the tools may use. Paths are
// clean, slash-separated and relative to the root, and never "." itself.
//
// A file is judged by its own full path, so a policy that protects a folder
// must also refuse the paths below it. Allows is called concurrently, and for
// every file that a search meets.
type PathPolicy interface {
	Allows(rel string, access Access) bool
}

// PathPolicyFunc makes a function a [PathPolicy]. On its own it replaces the
// default protections; see [PathPolicies] and [OwnedPaths].
type PathPolicyFunc func(rel string, access Access) bool

// Allows calls f.
func (f PathPolicyFunc) Allows(rel string, access Access) bool { return f(rel, access) }

// PathPolicies combines path policies: all of them must allow an access.
func PathPolicies(policies ...PathPolicy) PathPolicy {
	policies = slices.Clone(policies)
	return PathPolicyFunc(func(rel string, access Access) bool {
		return !slices.ContainsFunc(policies, func(p PathPolicy) bool { return !p.Allows(rel, access) })
	})
}

// OwnedPaths narrows [DefaultPaths] to the files for which owns is true.
// Folders stay visible, so that the owned files below them can be found.
func OwnedPaths(owns func(rel string) bool) PathPolicy {
	return PathPolicies(DefaultPaths(), PathPolicyFunc(func(rel string, access Access) bool {
		return access == ListAccess || owns(rel)
	}))
}

// DefaultPaths denies these names, and all below them, at any depth and in any
// letter case:
//
//	.env  .env.*  (but not .env.example, .env.sample or .env.template)
//	.git  .git-credentials  .ssh  .gnupg  .aws  .npmrc  .netrc  .pypirc  .toolports*
//	id_rsa  id_ecdsa  id_ed25519  *.pem  *.key  *.p12  *.pfx
func DefaultPaths() PathPolicy { return &pathRules{} }

// PathRules are changes to [DefaultPaths], as globs that ignore letter case.
//
// A glob without a slash matches a name at any depth; one with a slash matches
// from the root. It may use *, ?, [a-z], {a,b} and **, and \ to escape them. A
// name such as "[id]" also matches itself. A glob that matches a folder covers
// all below it.
type PathRules struct {
	// Deny adds to the denied paths. It wins over Allow. Denying a file such as
	// app.db also denies app.db-wal, app.db-shm and app.db-journal.
	Deny []string
	// Allow lifts the default protection. A bare name such as "*.pem" does not
	// reach into a protected folder.
	Allow []string
}

// NewPathPolicy returns [DefaultPaths] as changed by the rules.
func NewPathPolicy(rules PathRules) (PathPolicy, error) {
	deny, err := compileGlobs(rules.Deny)
	if err != nil {
		return nil, err
	}
	allow, err := compileGlobs(rules.Allow)
	if err != nil {
		return nil, err
	}
	return &pathRules{deny: deny, allow: allow}, nil
}

type pathRules struct{ deny, allow []glob }

func (p *pathRules) Allows(rel string, _ Access) bool {
	if len(p.deny) == 0 && isOrdinary(rel) {
		return true
	}
	names := strings.Split(foldPath(rel), "/")
	if p.denies(names) {
		return false
	}
	guarded := len(names)
	for _, g := range p.allow {
		guarded = min(guarded, g.coversFrom(names))
	}
	return !slices.ContainsFunc(names[:guarded], isProtected)
}

// denies also covers the files that SQLite keeps beside a denied database, which
// hold its newest rows.
func (p *pathRules) denies(names []string) bool {
	for _, g := range p.deny {
		if g.coversFrom(names) < len(names) {
			return true
		}
	}
	last := len(names) - 1
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		database, isSideFile := strings.CutSuffix(names[last], suffix)
		if isSideFile && strings.LastIndexByte(database, '.') > 0 { // "my-journal" is not that of "my"
			return p.denies(append(names[:last:last], database))
		}
	}
	return false
}

// isOrdinary is a shortcut for searches, which ask about every file. It clears
// most paths in one pass, with no allocation, because each name that isProtected
// knows starts with "." or "id_", or holds ".p" or ".k". A character beyond ASCII
// may fold into one of those. A test holds the two functions together, so a new
// protected name that this would clear fails it.
func isOrdinary(rel string) bool {
	before := byte('/')
	for i := range len(rel) {
		c := rel[i]
		lower := c | ('a' - 'A')
		if c > unicode.MaxASCII || before == '/' && c == '.' || before == '.' && (lower == 'p' || lower == 'k') ||
			c == '_' && before|('a'-'A') == 'd' {
			return false
		}
		before = c
	}
	return true
}

var (
	protectedNames = []string{
		".env", ".git", ".git-credentials", ".ssh", ".gnupg", ".aws", ".npmrc", ".netrc", ".pypirc", "id_rsa", "id_ecdsa", "id_ed25519",
	}
	protectedEndings = []string{".pem", ".key", ".p12", ".pfx"}
	// templateEndings mark a .env file that holds no real values.
	templateEndings = []string{".example", ".sample", ".template"}
)

func isProtected(name string) bool {
	ending := name[max(strings.LastIndexByte(name, '.'), 0):]
	isEnv := strings.HasPrefix(name, ".env.") && !slices.Contains(templateEndings, ending)
	return isEnv || slices.Contains(protectedNames, name) || slices.Contains(protectedEndings, ending) || strings.HasPrefix(name, ".toolports")
}

// foldPath gives one spelling to the names that a case-insensitive file system
// treats as one: it folds case (the Kelvin sign opens a ".key" too) and drops
// the invisible characters that HFS+ ignores.
func foldPath(rel string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= 'A' && r <= 'Z':
			return r + 'a' - 'A'
		case r <= unicode.MaxASCII:
			return r
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, rel)
}
