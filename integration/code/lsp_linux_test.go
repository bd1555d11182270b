package code

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	"example.com/toolports.git/tools-code/lsp"
)

func TestEveryServer(t *testing.T) {
	t.Parallel()
	for _, p := range projects {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			need(t, append(p.needs, p.program)...)
			b := open(t, kit.Config{
				Root: newProject(t, p.files()), Write: true,
				Commands: kit.Commands{Toolchains: []string{p.toolchain}}, Code: kit.Code{Servers: []lsp.Server{p.server()}},
			})
			// The steps share one server, and each leaves the files as it found them.
			for _, step := range []struct {
				name string
				run  func(project, *bench)
			}{
				{"first answer", firstAnswer}, {"questions", questions}, {"outside changes", outsideChanges}, {"edits", edits}, {"rename", rename},
			} {
				t.Run(step.name, func(t *testing.T) { step.run(p, b.in(t)) })
			}
		})
	}
}

var referencesToTally = args{"action": "references", "symbol": "tally"}

func (b *bench) answer(input args) *lsp.Answer {
	b.t.Helper()
	return b.call("lsp", input).Data.(*lsp.Answer)
}

func (b *bench) wantReferences(want int) *lsp.Answer {
	b.t.Helper()
	answer := b.answer(referencesToTally)
	if answer.TotalItems != want || len(answer.Incomplete) > 0 {
		b.t.Errorf("got %d references, want %d and no doubt: %q", answer.TotalItems, want, answer.Incomplete)
	}
	return answer
}

func (p project) references() int { return p.declared + users*p.perUser }

func firstAnswer(p project, b *bench) {
	first := b.wantReferences(p.references()).String()
	b.answer(args{"action": "diagnostics", "path": p.library})
	if warm := b.answer(referencesToTally).String(); warm != first {
		b.t.Error("the first answer differs from a warm one")
	}
	holds(b.t, first, "😀é", "1 other line")
	if p.early {
		askTooEarly(p, b)
	}
}

// askTooEarly is the control: the same server, with none of our rules for it.
func askTooEarly(p project, b *bench) {
	ours := p.server()
	naive := lsp.Server{Language: p.language, Program: p.program, Args: ours.Args, Extensions: ours.Extensions, Waits: true}
	if p.name == "typescript5" {
		naive.Args = []string{"--stdio"}
	}
	control := open(b.t, kit.Config{Root: b.root, Code: kit.Code{Servers: []lsp.Server{naive}}})
	result, err := control.try("lsp", args{"action": "references", "symbol": "tally", "path": p.library})
	if err != nil && core.CodeOf(err) != core.ErrNotFound && !strings.Contains(err.Error(), " says: ") {
		b.t.Errorf("the control did not get to ask: %v", err)
	}
	if err == nil && result.Data.(*lsp.Answer).TotalItems == p.references() {
		b.t.Error("the control is complete too, so the project shows nothing")
	}
	control.set.Forget("")
}

func questions(p project, b *bench) {
	ask := func(action, symbol string) string {
		b.t.Helper()
		return b.answer(args{"action": action, "symbol": symbol}).String()
	}
	holds(b.t, ask("definition", "tally"), "It adds the prices.", p.signature, p.body)
	holds(b.t, ask("hover", "tally"), "prices")
	holds(b.t, ask("callers", "tally"), "20 calls", "se07]")
	holds(b.t, ask("symbols", "quar"), "Square")
	outline := b.answer(args{"action": "symbols", "path": p.library}).String()
	holds(b.t, outline, p.signature)
	lacks(b.t, outline, "sum")

	b.refuses(core.ErrInvalidInput, "lsp", args{"action": "references", "symbol": "area"}, "symbols are called area", "area(")
	b.refuses(core.ErrNotFound, "lsp", args{"action": "references", "symbol": "here"})
	method := ask("definition", p.method)
	holds(b.t, method, "1 definition", "area")
	lacks(b.t, method, "no tally here")
	if p.language == "python" {
		b.refuses(core.ErrUnavailable, "lsp", args{"action": "implementations", "symbol": "Square"}, "references")
	} else {
		holds(b.t, ask("implementations", "Shape"), "Square")
	}

	local := b.answer(args{"action": "references", "symbol": "sum", "path": p.library, "line": b.lineOf(p.library, p.body)})
	if local.TotalItems != 3 {
		b.t.Errorf("a local has %d references, want 3", local.TotalItems)
	}
	holds(b.t, ask("definition", p.dependency), p.inDependency)
}

func outsideChanges(p project, b *bench) {
	name, text := p.user(users)
	if p.language == "rust" {
		before := b.read("src/lib.rs")
		defer b.write("src/lib.rs", before)
		b.write("src/lib.rs", before+"pub mod user20;\n")
	}
	b.write(name, text)
	b.wantReferences(p.references() + p.perUser)

	// This keeps the size and the time of the file, as a copy that preserves times can.
	path := filepath.Join(b.root, name)
	info := must(os.Stat(path))
	b.write(name, strings.ReplaceAll(text, "tally", "zzzzz"))
	check(os.Chtimes(path, info.ModTime(), info.ModTime()))
	b.wantReferences(p.references())
	holds(b.t, b.answer(args{"action": "diagnostics"}).String(), name, "error] ", "zzzzz")

	b.write(name, text)
	b.wantReferences(p.references() + p.perUser)
	check(os.Remove(path))
	b.wantReferences(p.references())
}

// edit makes the same edit again while the machine is too busy to check it in time.
func (b *bench) edit(name, from, to string) string {
	b.t.Helper()
	before := b.read(name)
	for range 10 {
		text := b.call("edit_file", args{"path": name, "old_string": from, "new_string": to}).Text
		if !strings.Contains(text, "not answered yet") && !strings.Contains(text, "perhaps from before") {
			return text
		}
		b.write(name, before)
		b.answer(args{"action": "diagnostics", "path": name})
	}
	b.t.Fatal("no edit was checked in time")
	return ""
}

func edits(p project, b *bench) {
	before := b.read(p.library)
	holds(b.t, b.edit(p.library, p.body, p.broken), "The change was made, and it introduced 1 error", fmt.Sprintf("\n%d:", b.lineOf(p.library, p.broken)))
	holds(b.t, b.edit(p.library, "It adds the prices.", "It adds them."), "No new errors in "+p.library, "still has 1 error from before")
	holds(b.t, b.answer(args{"action": "diagnostics"}).String(), "1 error", "error] ")
	text := b.edit(p.library, p.broken, p.body)
	holds(b.t, text, "No new errors in "+p.library+".")
	lacks(b.t, text, "still has")
	b.write(p.library, before)

	declaring := cmp.Or(p.header, p.library)
	before = b.read(declaring)
	firstUser, _ := p.user(0)
	holds(b.t, b.edit(declaring, p.signature, p.widened), "it introduced", "\n"+firstUser+"\n", "More files may use")
	b.write(declaring, before)

	holds(b.t, b.answer(args{"action": "diagnostics"}).String(), "0 errors")
	holds(b.t, b.answer(args{"action": "diagnostics"}).String(), "Nothing was checked")
	lacks(b.t, b.call("write_file", args{"path": "notes.txt", "content": "words"}).Text, "[lsp]")
}

func rename(p project, b *bench) {
	input := args{"symbol": "tally", "new_name": "grandTotal"}
	holds(b.t, b.call("lsp_rename", input).Text, "Preview", "grandTotal(")
	for name, text := range p.files() {
		if b.read(name) != strings.ReplaceAll(text, "{root}", b.root) {
			b.t.Fatalf("the preview changed %s", name)
		}
	}

	input["apply"] = true
	result := b.call("lsp_rename", input)
	holds(b.t, result.Text, "Renamed tally to grandTotal", "remains on 1 line", "no tally here")
	lacks(b.t, result.Text, "introduced")
	if files := result.Data.(*lsp.Renaming).Files; len(files) != users+p.declared {
		b.t.Errorf("it changed %q", files)
	}
	expected := strings.NewReplacer("no tally", "no tally", "tally", "grandTotal", "{root}", b.root)
	for name, text := range p.files() {
		if got := b.read(name); got != expected.Replace(text) {
			b.t.Errorf("%s is now %q", name, got)
		}
	}
	build := exec.CommandContext(context.Background(), p.build[0], p.build[1:]...)
	build.Dir = b.root
	if out, err := build.CombinedOutput(); err != nil {
		b.t.Errorf("it no longer builds: %v\n%s", err, out)
	}
}
