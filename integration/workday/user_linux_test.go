package workday

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"
)

// canary stands for every credential of the user's.
const canary = "credential-canary"

// A user has a home folder, and a project in it.
type user struct {
	t          testing.TB
	home, root string
	// id is nil for root.
	id   *syscall.Credential
	path []string
	env  []string
}

type files = map[string]string

func newUser(t testing.TB, ordinary bool) *user {
	t.Helper()
	needs(t, unavailable)
	home, err := os.MkdirTemp(scratch, "home")
	must(t, err)
	u := &user{t: t, home: home, root: home + "/project", path: filepath.SplitList(os.Getenv("PATH")), env: []string{"HOME=" + home}}
	if ordinary {
		if !realRoot {
			t.Skip("only root can be another user")
		}
		u.id, u.path = &syscall.Credential{Uid: 65534, Gid: 65534}, []string{"/usr/bin", "/bin"}
		must(t, os.Chown(home, 65534, 65534))
	}
	u.mkdir(u.root)
	return u
}

func (u *user) own(path string) {
	if u.id != nil {
		must(u.t, os.Lchown(path, int(u.id.Uid), int(u.id.Gid)))
	}
}

func (u *user) mkdir(path string) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		u.mkdir(filepath.Dir(path))
		must(u.t, os.Mkdir(path, 0o755))
		u.own(path)
	}
}

// write makes files in a folder. A text that starts with "=> " makes a link.
func (u *user) write(dir string, all files) {
	u.t.Helper()
	for name, text := range all {
		path := filepath.Join(dir, name)
		u.mkdir(filepath.Dir(path))
		if target, isLink := strings.CutPrefix(text, "=> "); isLink {
			must(u.t, os.Symlink(target, path))
		} else {
			must(u.t, os.WriteFile(path, []byte(text), 0o755))
		}
		u.own(path)
	}
}

// place makes one of the machine's files or folders appear in the home folder, read-only.
func (u *user) place(from, inHome string) string {
	u.t.Helper()
	to := filepath.Join(u.home, inHome)
	info, err := os.Stat(from)
	must(u.t, err)
	if info.IsDir() {
		u.mkdir(to)
	} else {
		u.write(u.home, files{inHome: ""})
	}
	must(u.t, unix.Mount(from, to, "", unix.MS_BIND, ""))
	must(u.t, unix.MountSetattr(unix.AT_FDCWD, to, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
	return to
}

func (u *user) addPath(dir string) { u.path = append([]string{dir}, u.path...) }

func (u *user) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = append([]string{"PATH=" + strings.Join(u.path, ":")}, u.env...)
	cmd.Dir, cmd.SysProcAttr = u.root, &syscall.SysProcAttr{Credential: u.id}
	return cmd
}

// sh runs a script in the project, as the person would, outside any sandbox.
func (u *user) sh(script string) string {
	u.t.Helper()
	out, err := u.command("/bin/sh", "-ec", script).CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// toolports runs the binary to its end.
func (u *user) toolports(args ...string) (output string, code int) {
	cmd := u.command(binary, args...)
	out, _ := cmd.CombinedOutput() // the code says it
	return string(out), cmd.ProcessState.ExitCode()
}

// initialise runs init, and returns the arguments that it tells the user to give a client.
func (u *user) initialise() []string {
	u.t.Helper()
	out, code := u.toolports("init")
	found := regexp.MustCompile(`claude mcp add toolports -- \S+ serve (.*)`).FindStringSubmatch(out)
	if code != 0 || found == nil {
		u.t.Fatalf("init exited %d:\n%s", code, out)
	}
	lacks(u.t, out, canary, "Not granted")
	return strings.Fields(found[1])
}

// An agent calls a server's tools through the makers' client.
type agent struct {
	t       testing.TB
	server  *exec.Cmd
	session *mcp.ClientSession
}

type args = map[string]any

func (u *user) serve(flags ...string) *agent {
	u.t.Helper()
	return u.serveAsking(nil, flags...)
}

// serveAsking has a person behind the client, if answer is not nil.
func (u *user) serveAsking(answer func(question string) bool, flags ...string) *agent {
	u.t.Helper()
	return u.connect(u.command(binary, append([]string{"serve"}, flags...)...), answer)
}

func (u *user) connect(server *exec.Cmd, answer func(question string) bool) *agent {
	u.t.Helper()
	var opts mcp.ClientOptions
	if answer != nil {
		opts.ElicitationHandler = func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			if answer(req.Params.Message) {
				return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
			}
			return &mcp.ElicitResult{Action: "decline"}, nil
		}
	}
	server.Stderr = u.t.Output()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &opts).Connect(u.t.Context(), &mcp.CommandTransport{Command: server}, nil)
	must(u.t, err)
	u.t.Cleanup(func() { session.Close() })
	return &agent{u.t, server, session}
}

// try makes a call, which may fail but must never show the canary.
func (a *agent) try(tool string, arguments args) (text string, ok bool) {
	a.t.Helper()
	res, err := a.session.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	must(a.t, err)
	for _, content := range res.Content {
		text += content.(*mcp.TextContent).Text
	}
	lacks(a.t, text, canary)
	return text, !res.IsError
}

func (a *agent) call(tool string, arguments args) string {
	a.t.Helper()
	text, ok := a.try(tool, arguments)
	if !ok {
		a.t.Fatalf("%s %v: %s", tool, arguments, text)
	}
	return text
}

func (a *agent) refused(tool string, arguments args) string {
	a.t.Helper()
	text, ok := a.try(tool, arguments)
	if ok {
		a.t.Errorf("%s %v was not refused: %s", tool, arguments, text)
	}
	return text
}

var (
	running   = regexp.MustCompile(`^process (\w+): running`)
	succeeded = regexp.MustCompile(`^(process \w+: )?exit code 0(\n|$)`)
)

// attempt runs a command to its end, however that is.
func (a *agent) attempt(command ...string) (all string, ok bool) {
	a.t.Helper()
	text := a.call("exec", args{"command": command[0], "args": command[1:]})
	for running.MatchString(text) {
		all += text + "\n"
		text = a.call("process", args{"action": "wait", "id": running.FindStringSubmatch(text)[1]})
	}
	return all + text, succeeded.MatchString(text)
}

// run runs a command that must succeed, and be refused no connection on its way.
func (a *agent) run(line string) string {
	a.t.Helper()
	text, ok := a.attempt(strings.Fields(line)...)
	if !ok {
		a.t.Fatalf("%s:\n%s", line, text)
	}
	lacks(a.t, text, "Sandbox: no connection")
	return text
}

// start returns the id of a command in the background, once it has printed what until matches.
func (a *agent) start(until string, command ...string) (id string) {
	a.t.Helper()
	text := a.call("exec", args{"command": command[0], "args": command[1:], "background": true})
	found := running.FindStringSubmatch(text)
	if found == nil {
		a.t.Fatal(text)
	}
	later := a.call("process", args{"action": "wait", "id": found[1], "until": until})
	if !running.MatchString(later) || strings.Contains(later, "has not matched") {
		a.t.Fatal(text, later)
	}
	return found[1]
}
