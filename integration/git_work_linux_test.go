package integration

import (
	"strings"
	"syscall"
	"testing"
)

// Each grant gives git another sandbox, or takes a step outside it.
func TestGitFinishesAJobUnderEachGrant(t *testing.T) {
	const history = `echo tracked >key.pem; echo '*.txt filter=plain' >.gitattributes; git config --global filter.plain.clean cat; git config --global filter.plain.smudge cat
		save base; git clone -q --bare . ~/server.git; git clone -q ~/server.git ~/other; git remote add origin ~/server.git
		(cd ~/other; echo theirs >a.txt; save theirs; git push -q); echo ours >a.txt; save ours; echo more >b.txt; save more; signing
		hook pre-push 'cat .env >&2; read ref rest; echo $ref >pushing'; echo pushing >>.git/info/exclude`
	for _, variant := range []string{"plain", "--git-run-hooks", "--git-sign", "--git-sign --git-run-hooks", "worktree", "owner"} {
		t.Run(variant, func(t *testing.T) {
			t.Parallel()
			var user *syscall.Credential
			if variant == "owner" {
				user = &syscall.Credential{Uid: gitOtherUser, Gid: gitOtherUser}
			}
			w := newGitWorld(t, user)
			w.sh(history)
			flags := []string{"--write", "--git-filter=plain", "--git-remote=origin", "--git-push=main"}
			if variant == "worktree" {
				w.sh("git switch -q --detach; git worktree add -q ../linked main")
				w.root = w.home + "/linked"
			} else if strings.HasPrefix(variant, "--") {
				flags = append(flags, strings.Fields(variant)...)
			}
			w.serve(flags...)
			w.call("write_file", gitArgs{"path": "b.txt", "content": "unfinished\n"})
			w.call("git_stash", gitArgs{"action": "push"}, "b.txt")
			w.refuses("git_push", nil, "git_fetch")
			w.call("git_fetch", nil, "origin/main")
			for _, ending := range []string{"abort", "continue"} {
				w.call("git_merge", gitArgs{"action": "rebase", "ref": "origin/main"}, "conflicts in 1 file: a.txt")
				w.call("write_file", gitArgs{"path": "a.txt", "content": "both\n"})
				w.call("git_add", gitArgs{"paths": []string{"a.txt"}})
				w.call("git_merge", gitArgs{"action": ending})
			}
			w.call("git_stash", gitArgs{"action": "pop"}, "b.txt")
			w.call("git_restore", gitArgs{"paths": []string{"b.txt"}})
			w.call("git_commit", gitArgs{"amend": true, "message": "reworded"})
			w.call("git_merge", gitArgs{"action": "revert", "ref": "HEAD"})
			w.call("git_push", nil, "Pushed 3 commits")
			w.is("git status --short; git -C ~/server.git log -4 --format=%s; cat a.txt", "Revert \"reworded\"\nreworded\nours\ntheirs\nboth")
			if strings.Contains(variant, "hooks") {
				w.is("cat pushing", "refs/heads/main")
			}
		})
	}
}

func TestUndoCoversEveryFamily(t *testing.T) {
	t.Parallel()
	w := newGitWorld(t, nil)
	w.sh(`git switch -qc side; echo side >side.txt; save side; git switch -q main; echo unsaved >a.txt; mkdir keep
		python3 -c 'import sqlite3; sqlite3.connect("keep/app.db").execute("create table t(a)")'`)
	flags := []string{"--write", "--undo", "--allow-cmd", gitPython}
	w.serve(append(flags, "--db", "app=sqlite:keep/app.db", "--db-write", "app")...)
	python := func(code string, background bool) string {
		return w.call("exec", gitArgs{"command": "python3", "args": []string{"-c", "import os, glob, time; " + code}, "background": background})
	}
	w.call("db_exec", gitArgs{"sql": "INSERT INTO t VALUES ('a row')"})
	w.call("undo", nil, "keep/app.db")
	if rows := w.call("db_query", gitArgs{"sql": "SELECT * FROM t"}); strings.Contains(rows, "a row") {
		t.Error(rows)
	}
	w.call("git_restore", gitArgs{"paths": []string{"."}})
	w.call("git_switch", gitArgs{"branch": "side"})
	if out := python(`print(glob.glob("`+w.home+`/.local/state/toolports/undo/*")); os.mkdir("made")`, false); !strings.Contains(out, "[]") {
		t.Error(out)
	}
	id := strings.Trim(strings.Fields(python(`input(); open("late", "w")`, true))[1], ":")
	w.call("process", gitArgs{"action": "write", "id": id, "input": "go\n"})
	w.call("process", gitArgs{"action": "wait", "id": id})
	w.call("changes", nil, "git_restore: changed a.txt", "git_switch: added side.txt", "exec python3: added made", "added late")
	w.session.Close()

	w.sh("echo mine >mine.txt")
	out, err := w.command("call", append(flags, "undo", "to=0", "paths=late", "paths=made", "paths=a.txt", "paths=side.txt")...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	w.is(`ls; cat a.txt .env; cat ~/.local/state/toolports/undo/*/history | grep -c "$CANARY" || true`, "a.txt\nkeep\nmine.txt\nunsaved\n"+gitCanary+"\n0")
}
