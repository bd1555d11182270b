package kit_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/kit"
	exectools "example.com/toolports.git/tools-exec"
)

func need(t testing.TB, programs ...string) {
	t.Helper()
	sandbox, err := exectools.NewSandbox(t.TempDir(), exectools.SandboxOptions{})
	if err == nil {
		sandbox.Close()
	}
	for i := 0; i < len(programs) && err == nil; i++ {
		_, err = exec.LookPath(programs[i])
	}
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	check(t, err)
}

func repository(t testing.TB) string {
	home := folder(t, ".gitconfig=[user]\nname = Tester\nemail = tester@example.com\n")
	t.Setenv("HOME", home)
	dir := folder(t, "a.txt=hello\n")
	for _, args := range []string{"init -q", "add .", "commit -qm first"} {
		check(t, exec.Command("git", append([]string{"-C", dir}, strings.Fields(args)...)...).Run())
	}
	return dir
}

// scripted is a model on an adapter of its own, whose messages are strings. It makes
// the call on each line of its prompt, and answers with the results.
var scripted = kit.ChildRunner(kit.Adapter[string]{
	Start: func(_, prompt string) []string { return []string{prompt} },
	Decode: func(transcript []byte) (messages []string, err error) {
		err = json.Unmarshal(transcript, &messages)
		return messages, err
	},
	Run: func(ctx context.Context, set *core.Toolset, messages []string, opts agentloop.Options[string]) (agentloop.Result[string], error) {
		for line := range strings.Lines(messages[0]) {
			tool, input, _ := strings.Cut(line, " ")
			res, _ := set.Call(ctx, core.Call{Conversation: opts.Conversation, Tool: tool, Input: []byte(input)})
			messages = append(messages, res.Text)
		}
		done := agentloop.Result[string]{Stop: agentloop.Done, Steps: 1, Messages: messages, Text: strings.Join(messages[1:], "\n")}
		return done, opts.Save(ctx, done)
	},
})

func withChildren(t testing.TB) kit.Agent {
	return kit.Agent{State: filepath.Join(t.TempDir(), "state.db"), Children: kit.Children{Runner: scripted, WorktreeDir: t.TempDir()}}
}

func spawn(options string, calls ...string) string {
	return fmt.Sprintf(`{"prompt": %q, %s}`, strings.Join(calls, "\n"), options)
}

func TestAConversationsEndFreesItsProcesses(t *testing.T) {
	need(t, "sleep")
	const sleep = `{"command": "sleep", "args": ["600"], "background": true}`
	h := open(t, kit.Config{Commands: kit.Commands{Allow: []string{"sleep"}}, Agent: withChildren(t)})
	for range 8 {
		h.expect("agent", spawn(`"mode": "work"`, "exec "+sleep), ": running")
	}
	// The control: eight that are not freed fill the table.
	for range 8 {
		h.expect("exec", sleep, ": running")
	}
	h.expect("exec", sleep, "which is the limit")
	h.Toolset().Forget("chat")
	h.expect("process", `{"action": "list"}`, "There are no processes")
	h.expect("exec", sleep, ": running")
}

func TestAChildWorksInItsOwnWorktree(t *testing.T) {
	need(t, "git", "cat")
	root := repository(t)
	h := open(t, kit.Config{Root: root, Write: true, Commands: kit.Commands{Allow: []string{"cat"}}, Agent: withChildren(t), Without: []string{"delete_file"}})
	answer := h.expect("agent", spawn(`"worktree": true`,
		`write_file {"path": "b.txt", "content": "the child's"}`, `exec {"command": "cat", "args": ["b.txt"]}`, `delete_file {"path": "a.txt"}`,
		`git_add {"paths": ["."]}`, `git_commit {"message": "by the child"}`), "exit code 0\nthe child's\nnot_found")
	branch := "toolports/" + strings.Split(answer, ":")[0]
	h.expect("git_show", `{"ref": "`+branch+`"}`, "+the child's")
	h.expect("read_file", `{"path": "b.txt"}`, "not_found")
	h.expect("get_diagnostics", `{}`, "git runs in the sandbox")
}

func TestAHostsToolFollowsAChildIntoItsWorktree(t *testing.T) {
	need(t, "git")
	var h host
	stamp := core.NewTool(core.Spec[stampArgs]{Name: "stamp", Run: func(ctx context.Context, in stampArgs) (core.Result, error) {
		change := core.FileChange{Path: in.Path, New: core.FileState{Exists: true, Content: []byte("stamped")}}
		return core.Result{Text: "done"}, h.Workspace().Apply(ctx, []core.FileChange{change})
	}})
	root, agent := repository(t), withChildren(t)
	agent.Children.WorktreeDir = filepath.Join(root, "trees")
	h = open(t, kit.Config{Root: root, Write: true, Agent: agent, Tools: []core.ToolDefinition{stamp}})
	h.expect("agent", spawn(`"worktree": true`, `stamp {"path": "new"}`, `read_file {"path": "new"}`), "stamped")
	h.expect("read_file", `{"path": "new"}`, "not_found")
	h.expect("list_dir", `{"path": "trees"}`, "denied")
}

func TestARewriteUsesTheFileToolsWriter(t *testing.T) {
	need(t, "ast-grep")
	root, audit := folder(t, "src/a.py=old(1)\n"), filepath.Join(t.TempDir(), "audit.log")
	file := filepath.Join(root, "src", "a.py")
	check(t, unix.Setxattr(file, "user.note", []byte("kept"), 0))
	h := open(t, kit.Config{Root: root, Write: true, Audit: audit, Commands: kit.Commands{Allow: []string{"ast-grep"}}})
	h.expect("ast_edit", `{"pattern": "old($A)", "rewrite": "new($A)", "apply": true}`, "a.py")
	h.expect("read_file", `{"path": "src/a.py"}`, "new(1)")
	if _, err := unix.Getxattr(file, "user.note", nil); err != nil {
		t.Errorf("the attribute is gone: %v", err)
	}
	log, err := os.ReadFile(audit)
	if final := strings.Split(string(log), "\n")[1]; err != nil || !strings.Contains(final, `"name":"src/a.py"`) {
		t.Errorf("the audit does not name the file: %s", final)
	}
}

// Otherwise a user tool could take the name, and --confirm would refuse it while it is not granted.
func TestTheTableNamesEveryTool(t *testing.T) {
	need(t, "git", "ast-grep", "ssh")
	config := everyGrant(t, repository(t))
	for name := range strings.FieldsSeq(open(t, config).names()) {
		open(t, kit.Config{Confirm: []string{name}})
	}
}

func everyGrant(t testing.TB, root string) kit.Config {
	return kit.Config{
		Root: root, Write: true, Git: kit.Git{GitHub: true}, Web: kit.Web{Get: true, Post: true}, Agent: withChildren(t),
		Commands:  kit.Commands{Allow: []string{"cat", "ast-grep"}, SSH: []string{"build.test"}},
		Databases: kit.Databases{List: []kit.Database{{Name: "app", URL: "sqlite:" + filepath.Join(folder(t, "app.db="), "app.db"), Write: true}}},
	}
}

// ownStat returns fields of /proc/self/stat, counted as proc(5) does.
func ownStat(t testing.TB, field int) int {
	stat, err := os.ReadFile("/proc/self/stat")
	check(t, err)
	n, err := strconv.Atoi(strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))[field-3])
	check(t, err)
	return n
}

func children(t testing.TB) (pids []string) {
	files, err := filepath.Glob("/proc/[0-9]*/status")
	check(t, err)
	for _, file := range files {
		if status, _ := os.ReadFile(file); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			pids = append(pids, filepath.Base(filepath.Dir(file)))
		}
	}
	return pids
}

func TestIdleKitsStartNoProcess(t *testing.T) {
	need(t, "git", "ast-grep", "ssh")
	root := repository(t)
	open(t, everyGrant(t, root)) // the first may try what the system has
	const faultsOfEndedChildren = 11
	before := ownStat(t, faultsOfEndedChildren)
	var last host
	for range 5 {
		last = open(t, everyGrant(t, root))
	}
	if running := children(t); len(running) > 0 || ownStat(t, faultsOfEndedChildren) != before {
		t.Errorf("a process was started; these still run: %q", running)
	}
	last.expect("exec", `{"command": "cat", "args": ["a.txt"]}`, "hello")
	if len(children(t)) == 0 && ownStat(t, faultsOfEndedChildren) == before {
		t.Error("the control started none either")
	}
}

// BenchmarkIdleKits reports the resident memory of a process with 200 kits, each with
// every grant. Run one case at a time, with -benchtime 1x.
func BenchmarkIdleKits(b *testing.B) {
	for _, stores := range []string{"one store", "a store each"} {
		b.Run(stores, func(b *testing.B) {
			need(b, "git", "ast-grep", "ssh")
			root, shared := repository(b), withChildren(b)
			var err error
			shared.Store, err = kit.OpenStore(b.Context(), shared.State)
			check(b, err)
			shared.State = ""
			b.Cleanup(func() { shared.Store.Close() })
			for i := range 200 {
				config := everyGrant(b, root)
				if stores == "one store" {
					config.Agent = shared
					config.Agent.Namespace = strconv.Itoa(i)
				}
				open(b, config)
			}
			runtime.GC()
			debug.FreeOSMemory()
			const residentPages = 24
			b.ReportMetric(float64(ownStat(b, residentPages)*os.Getpagesize())/1e6, "MB-resident")
			b.ReportMetric(float64(len(children(b))), "processes")
		})
	}
}

func TestCommandsGetNpmSettingsWithoutCredentials(t *testing.T) {
	need(t, "cat")
	const cat = `{"command": "cat", "args": [".npmrc"]}`
	config := kit.Config{Root: folder(t, ".npmrc=ignore-scripts=true\n_authToken=SECRET\n"), DenyPaths: []string{"other"}, Commands: kit.Commands{Allow: []string{"cat"}}}
	h := open(t, config)
	if got := h.expect("exec", cat, "ignore-scripts=true"); strings.Contains(got, "SECRET") {
		t.Error(got)
	}
	h.expect("read_file", `{"path": ".npmrc"}`, "denied")
	config.DenyPaths = []string{".npmrc"}
	open(t, config).expect("exec", cat, "Permission denied")
}
