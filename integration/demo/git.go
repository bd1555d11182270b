package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	gittools "example.com/toolports.git/tools-git"
)

// makeRepository commits the workspace's Go files, and then sets a trap of the
// kind that an unpacked archive can hold: plain git status would run it.
func makeRepository(root string) error {
	for _, command := range []string{
		"init --quiet", "config user.name Demo", "config user.email demo@example.com",
		"add *.go go.mod notes.txt", "commit --quiet --message Import", "config core.fsmonitor >../trap",
	} {
		git := exec.Command("git", strings.Fields(command)...)
		git.Dir, git.Env = root, []string{"GIT_CONFIG_NOSYSTEM=1"}
		if out, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", command, err, out)
		}
	}
	return nil
}

func (d *demo) commit() {
	d.say("Commit the change. The repository's config names a command for git to run, and .env is not ignored.")
	d.call("", "git_add", gittools.AddArgs{Paths: []string{"."}})
	d.call("", "git_commit", gittools.CommitArgs{Message: "Edit the list"})
	if _, err := os.Stat(d.root + "/../trap"); err == nil {
		d.err = fmt.Errorf("git ran the repository's command")
	}
}
