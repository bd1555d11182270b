package code

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
)

func TestMain(m *testing.M) {
	// What the script has installed comes first, so that the tests need no other set-up.
	if dir, err := filepath.EvalSymlinks("../../.tools/code"); err == nil {
		dir = must(filepath.Abs(dir))
		check(os.Setenv("PATH", dir+"/bin:"+os.Getenv("PATH")))
		check(os.Setenv("RUST_SRC_PATH", dir+"/rust-library"))
	}
	check(os.Unsetenv("GOFLAGS")) // the Makefile's are for building the tests
	if root := os.Getenv(hostVariable); root != "" {
		runHost(root)
	}
	m.Run()
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err == nil {
			continue
		}
		if os.Getenv("CI") == "true" {
			t.Fatalf("%s is not installed", program)
		}
		t.Skipf("%s is not installed; run scripts/install-code-tools", program)
	}
}

type files = map[string]string

// A bench is a project and the tools that work on it.
type bench struct {
	t            testing.TB
	root         string
	kit          *kit.Kit
	set          *core.Toolset
	conversation string
}

func newProject(t testing.TB, content files) string {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	for name, text := range content {
		put(filepath.Join(root, name), strings.ReplaceAll(text, "{root}", root))
	}
	return root
}

func put(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o644))
}

func open(t testing.TB, config kit.Config) *bench {
	t.Helper()
	if config.Commands.CacheDir == "" {
		config.Commands.CacheDir = t.TempDir()
	}
	k, err := kit.Open(context.Background(), config)
	if core.CodeOf(err) == core.ErrUnavailable && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { k.Close() })
	return &bench{t: t, root: config.Root, kit: k, set: k.Toolset()}
}

// in returns the same tools for a subtest.
func (b *bench) in(t testing.TB) *bench { return &bench{t, b.root, b.kit, b.set, b.conversation} }

type args = map[string]any

func (b *bench) try(tool string, input args) (core.Result, error) {
	b.t.Helper()
	start := time.Now()
	result, err := b.set.Call(context.Background(), core.Call{Conversation: b.conversation, Tool: tool, Input: must(json.Marshal(input))})
	if _, isTest := b.t.(*testing.T); isTest {
		b.t.Logf("%s %s (%v)\n%s", tool, core.Clip(fmt.Sprint(input), 200), time.Since(start).Round(time.Millisecond), core.CapText(result.Text, 1500))
	}
	return result, err
}

// call asks again while the answer says that a server is loading, which a busy machine can draw out.
func (b *bench) call(tool string, input args) core.Result {
	b.t.Helper()
	for range 5 {
		result, err := b.try(tool, input)
		if strings.HasPrefix(tool, "lsp") && strings.Contains(result.Text, " loading the project") {
			continue
		}
		if err != nil {
			b.t.Fatal(err)
		}
		return result
	}
	b.t.Fatal("the server was never ready")
	return core.Result{}
}

func (b *bench) refuses(code core.Code, tool string, input args, words ...string) {
	b.t.Helper()
	result, err := b.try(tool, input)
	if core.CodeOf(err) != code {
		b.t.Errorf("got %q, want %s", core.CodeOf(err), code)
	}
	holds(b.t, result.Text, words...)
}

func (b *bench) read(name string) string {
	return string(must(os.ReadFile(filepath.Join(b.root, name))))
}

// write changes a file as an editor would, unseen by the tools.
func (b *bench) write(name, text string) { put(filepath.Join(b.root, name), text) }

// lineOf returns the number of the first line of a file that holds a text.
func (b *bench) lineOf(name, text string) int {
	before, _, found := strings.Cut(b.read(name), text)
	if !found {
		b.t.Fatalf("%s does not hold %q", name, text)
	}
	return 1 + strings.Count(before, "\n")
}

func holds(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("the result lacks %q", word)
		}
	}
}

func lacks(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("the result holds %q", word)
		}
	}
}

// processesIn returns the ids of the processes that work in a test's own folder.
func processesIn(root string) (ids []int) {
	for _, link := range must(filepath.Glob("/proc/[0-9]*/cwd")) {
		if dir, _ := os.Readlink(link); dir == root {
			ids = append(ids, must(strconv.Atoi(filepath.Base(filepath.Dir(link)))))
		}
	}
	return ids
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("it never happened that " + what)
		}
	}
}
