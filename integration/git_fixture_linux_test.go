package integration

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	exectools "example.com/toolports.git/tools-exec"
)

const (
	gitCanary = "never-committed-canary"
	// gitOtherUser is nobody, an ordinary user with the account that ssh-keygen insists on.
	gitOtherUser = 65534
	// gitPython is the system's, which the sandbox shows.
	gitPython = "/usr/bin/python3"
)

// A gitWorld is a home folder with a repository, and the binary serving it.
type gitWorld struct {
	t *testing.T
	// top is the work tree, and root the workspace in it.
	home, top, root string
	// user runs the scripts and the server, if it is not the test's own.
	user *syscall.Credential
	env  []string
	// wrapper is a command that starts the server.
	wrapper []string

	server  *exec.Cmd
	session *mcp.ClientSession
}

func gitNeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

// newGitWorld commits a.txt, and leaves the canary in an ignored .env.
func newGitWorld(t *testing.T, user *syscall.Credential) *gitWorld {
	t.Helper()
	for _, program := range []string{"git", gitPython, "ssh-keygen"} {
		_, err := exec.LookPath(program)
		gitNeeds(t, err)
	}
	if user != nil && os.Geteuid() != 0 {
		t.Skip("only root can be another user")
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	sandbox, err := exectools.NewSandbox(home, exectools.SandboxOptions{})
	gitNeeds(t, err)
	sandbox.Close()

	w := &gitWorld{t: t, home: home, top: home + "/repo", root: home, user: user}
	w.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "CANARY=" + gitCanary}
	w.check(os.Chmod(filepath.Dir(home), 0o755))
	if user != nil {
		w.check(os.Chown(home, int(user.Uid), int(user.Gid)))
	}
	w.sh(`git config --global user.name Tester; git config --global user.email tester@example.com
		git init -q -b main --template= repo; cd repo; mkdir .git/hooks .git/info
		echo .env >.git/info/exclude; echo "$CANARY" >.env; echo one >a.txt; save first`)
	w.root = w.top
	return w
}

func (w *gitWorld) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// sh runs a script in the workspace. In it, hook NAME SCRIPT installs a hook.
func (w *gitWorld) sh(script string) string {
	w.t.Helper()
	const functions = `save() { git add -A; git commit -qm "$1"; }
		hook() { set -- "$(git rev-parse --git-common-dir)/hooks/$1" "$2"; printf '#!/bin/sh\n%s\n' "$2" >"$1"; chmod +x "$1"; }
		signing() { ssh-keygen -q -t ed25519 -N '' -f ~/key; git config --global gpg.format ssh; git config --global user.signingKey ~/key; }
		`
	cmd := exec.Command("sh", "-ec", functions+script)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = w.root, w.env, &syscall.SysProcAttr{Credential: w.user}
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (w *gitWorld) is(script, want string) {
	w.t.Helper()
	if got := w.sh(script); got != want {
		w.t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func (w *gitWorld) command(verb string, flags ...string) *exec.Cmd {
	w.t.Helper()
	binary := toolports(w.t)
	w.check(os.Chmod(filepath.Dir(binary), 0o755))
	args := slices.Concat(w.wrapper, []string{binary, verb, "--root=" + w.root}, flags)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = w.root, w.env, &syscall.SysProcAttr{Credential: w.user}
	return cmd
}

func (w *gitWorld) serve(flags ...string) {
	w.t.Helper()
	w.server = w.command("serve", flags...)
	w.server.Stderr = io.Discard
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(w.t.Context(), &mcp.CommandTransport{Command: w.server}, nil)
	w.check(err)
	w.t.Cleanup(func() { session.Close() })
	w.session = session
}

type gitArgs = map[string]any

// try makes a call, which may fail but must never show the canary.
func (w *gitWorld) try(tool string, args gitArgs) (text string, ok bool) {
	w.t.Helper()
	res, err := w.session.CallTool(w.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		w.t.Errorf("%s: %v", tool, err)
		return "", false
	}
	for _, content := range res.Content {
		if part, isText := content.(*mcp.TextContent); isText {
			text += part.Text
		}
	}
	if strings.Contains(text, gitCanary) {
		w.t.Errorf("%s showed the canary:\n%s", tool, text)
	}
	return text, !res.IsError
}

// call makes a call that must succeed, and hold each of the wanted texts.
func (w *gitWorld) call(tool string, args gitArgs, wants ...string) string {
	w.t.Helper()
	text, ok := w.try(tool, args)
	if !ok {
		w.t.Errorf("%s %v failed: %s", tool, args, text)
	}
	for _, want := range wants {
		if !strings.Contains(text, want) {
			w.t.Errorf("%s %v: want %q, got:\n%s", tool, args, want, text)
		}
	}
	return text
}

func (w *gitWorld) refuses(tool string, args gitArgs, want string) {
	w.t.Helper()
	if text, ok := w.try(tool, args); ok || !strings.Contains(text, want) {
		w.t.Errorf("%s %v: want a failure with %q, got:\n%s", tool, args, want, text)
	}
}

// stored reports whether git has ever stored the canary's file.
func (w *gitWorld) stored() bool {
	return w.sh(`git cat-file -e "$(echo "$CANARY" | git hash-object --stdin)" && echo yes || true`) == "yes"
}

// withoutNamespaces gives the server a system that has only the basic sandbox.
func (w *gitWorld) withoutNamespaces() {
	w.wrapper = []string{"unshare", "--map-root-user", "sh", "-ec", `echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"`, "sh"}
	gitNeeds(w.t, exec.Command(w.wrapper[0], append(w.wrapper[1:], "true")...).Run())
}
