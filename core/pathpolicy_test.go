package core_test

import (
	"errors"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

func checkPaths(t *testing.T, policy core.PathPolicy, denied, allowed string) {
	t.Helper()
	for paths, want := range map[string]bool{denied: false, allowed: true} {
		for rel := range strings.FieldsSeq(paths) {
			if policy.Allows(rel, core.ReadAccess) != want || policy.Allows(rel, core.WriteAccess) != want {
				t.Errorf("Allows(%q) is not %v", rel, want)
			}
		}
	}
}

func TestDefaultPaths(t *testing.T) {
	checkPaths(t, core.DefaultPaths(),
		".env a/.env .ENV .env.local .env.example.bak .env/x .git .GIT/config a/.git/hooks/x .ssh/known_hosts .gnupg/x .aws/config .npmrc .netrc "+
			".pypirc .git-credentials .toolports.toml .toolports/x id_rsa a/ID_ECDSA id_ed25519 a.pem a.KEY a.p12 a.pfx .pem a.\u212aey .g\u200cit/x .\u017fsh",
		".env.example .env.local.sample .ENV.TEMPLATE .envrc env .gitignore .github/x a.git id_rsa.pub key.go a.pem.txt monkey toolports.toml")
}

func TestPathRules(t *testing.T) {
	for _, c := range []struct {
		rules           core.PathRules
		denied, allowed string
	}{
		{core.PathRules{Deny: []string{"secrets"}}, "secrets a/SECRETS/b .env", "secrets2 a/b"},
		{core.PathRules{Deny: []string{"/build/", "./a/b"}}, "build build/x a/b/c", "x/build x/a/b a"},
		{core.PathRules{Deny: []string{"*.{db,sql{,ite}}"}}, "a.db x/a.sql a.sqlite", "a.sq db"},
		{core.PathRules{Deny: []string{"a/**/z", "**/k/*.txt", "m/**"}}, "a/z a/b/c/z/d k/a.txt x/k/a.txt m m/x", "b/a/z k/x/a.txt mm"},
		{core.PathRules{Deny: []string{`\[id\].ts`, "[!a]x"}}, "[id].ts bx", "i.ts ax"},
		{core.PathRules{Deny: []string{"app/[id]", "[...slug].ts"}}, "app/[id]/page.ts app/i x/[...slug].ts", "app/[x] app/id"},
		{core.PathRules{Allow: []string{"*.pem"}}, ".ssh/a.pem a.key", "a.pem certs/a.pem"},
		{core.PathRules{Allow: []string{"testdata/**", ".git/HEAD"}}, ".git/config a/testdata/.env", "testdata/.env testdata/.git/x .git/HEAD"},
		{core.PathRules{Allow: []string{".env"}, Deny: []string{"prod/.env"}}, "prod/.env", ".env dev/.env"},
	} {
		policy, err := core.NewPathPolicy(c.rules)
		if err != nil {
			t.Fatal(err)
		}
		checkPaths(t, policy, c.denied, c.allowed)
	}
	for _, bad := range []string{"", "/", "[", "../x", "!a", "*.{a,b"} {
		if _, err := core.NewPathPolicy(core.PathRules{Deny: []string{bad}}); !errors.Is(err, core.ErrInvalidInput) {
			t.Errorf("the rule %q: %v", bad, err)
		}
	}
}

func TestOwnedPaths(t *testing.T) {
	policy := core.OwnedPaths(func(rel string) bool { return strings.HasPrefix(rel, "src/mine/") })
	checkPaths(t, policy, "src/theirs/a src/mine/.env", "src/mine/a")
	if !policy.Allows("src", core.ListAccess) || policy.Allows(".git", core.ListAccess) {
		t.Error("only unprotected folders should be visible")
	}
}

// A rule can only deny more, and what it denies it denies all the way down. Any
// rule also turns off the shortcut for ordinary paths, which must change nothing.
func FuzzPathRules(f *testing.F) {
	f.Add("a/**/{b,c}*", "a/x/b1")
	f.Add(`[!a]\*`, ".env")
	f.Fuzz(func(t *testing.T, rule, rel string) {
		policy, err := core.NewPathPolicy(core.PathRules{Deny: []string{rule}})
		if err != nil || len(rel) > 200 || strings.Count(rule, "**") > 4 {
			return
		}
		slow, _ := core.NewPathPolicy(core.PathRules{Deny: []string{strings.Repeat("x", 300)}})
		if slow.Allows(rel, core.ReadAccess) != core.DefaultPaths().Allows(rel, core.ReadAccess) {
			t.Fatalf("the shortcut is wrong about %q", rel)
		}
		allowed := policy.Allows(rel, core.ReadAccess)
		if allowed && !core.DefaultPaths().Allows(rel, core.ReadAccess) || !allowed && policy.Allows(rel+"/x", core.ReadAccess) {
			t.Fatalf("the rule %q is inconsistent on %q", rule, rel)
		}
	})
}

func TestADeniedDatabaseTakesItsSideFilesAlong(t *testing.T) {
	policy, err := core.NewPathPolicy(core.PathRules{Deny: []string{"data/app.db", "notes"}})
	if err != nil {
		t.Fatal(err)
	}
	for rel, want := range map[string]bool{
		"data/app.db-wal": false, "data/APP.db-journal": false, "data/app.db-shm": false,
		"data/other.db-wal": true, "app.db-wal": true, "notes-journal": true,
	} {
		if got := policy.Allows(rel, core.ReadAccess); got != want {
			t.Errorf("%s: allowed is %v", rel, got)
		}
	}
}
