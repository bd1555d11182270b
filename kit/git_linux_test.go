package kit

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/toolports.git/core"
	gittools "example.com/toolports.git/tools-git"
)

// A fault in git must not be able to change a repository that is only being read.
func TestGitsSandboxWritesOnlyWhenGitMust(t *testing.T) {
	for _, write := range []bool{false, true} {
		s, err := newSite(&Config{Root: t.TempDir(), Write: write})
		if err != nil {
			t.Fatal(err)
		}
		git := filepath.Join(s.physical, ".git")
		runner, how, err := s.gitRunner(gittools.Confinement{WorkTree: s.physical, Repository: git, Write: write, Scratch: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		if _, none := runner.(core.PlainRunner); none && os.Getenv("CI") != "true" {
			t.Skip(how.Text)
		}
		_, err = runner.Run(t.Context(), core.Command{Path: "/bin/mkdir", Args: []string{git}})
		if _, missing := os.Stat(git); err != nil || (missing == nil) != write {
			t.Errorf("with write %v: %v, %v", write, err, missing)
		}
		runner.(interface{ Close() error }).Close()
	}
}
