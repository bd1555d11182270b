package code

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	"example.com/toolports.git/tools-code/debug"
	exectools "example.com/toolports.git/tools-exec"
)

// A program adds the prices 5, 7 and 30, and has a planted bug: it skips the last. Given
// "crash" it fails in explode, and given "spin" it never ends. Comments mark its lines.
type program struct {
	name, language, adapter string
	files                   files
	main, test              string
	// price is an expression, prices what the list looks like as a local, and failure what a crash says.
	price, prices, failure string
}

var programs = []program{
	{name: "dlv", language: "go", adapter: "dlv", main: "main.go", test: "main_test.go::TestTotal", price: "prices[i]", prices: "[5,7,30]", failure: "index out of range", files: files{
		"go.mod": "module example.com/shop\n\ngo 1.26\n", "Cargo.toml": "", // the folder is also a package of a language that is not granted
		"main.go": `package main

import "os"

func total(prices []int) int {
	sum := 0
	for i := 0; i < len(prices)-1; i++ {
		// BLANK
		sum += prices[i] // ADD
	}
	return sum // RETURN
}

func explode(empty []int, index int) int {
	return empty[index] // EXPLODE
}

func main() {
	os.Stdout.WriteString("got " + os.Args[1] + "\n")
	for turns := 0; os.Args[1] == "spin"; turns++ {
	}
	if os.Args[1] == "crash" {
		explode(nil, 9)
	}
	os.Exit(total([]int{5, 7, 30})) // CALL
}
`,
		"main_test.go":     "package main\n\nimport \"testing\"\n\nfunc TestOther(*testing.T) { total(nil) }\n\nfunc TestTotal(t *testing.T) { t.Logf(\"vet objects to %s\", total([]int{40, 2})) }\n",
		"unused/unused.go": "package unused\n\nfunc F() {\n\tprintln() // UNUSED\n}\n",
	}},
	{name: "debugpy", language: "python", adapter: "debugpy-adapter", main: "main.py", test: "test_main.py::test_total", price: "prices[i]", prices: "[5, 7, 30]", failure: "IndexError", files: files{
		"main.py": `import sys


def total(prices):
    sum = 0
    for i in range(len(prices) - 1):
        # BLANK
        sum += prices[i]  # ADD
    return sum  # RETURN


def explode(empty, index):
    return empty[index]  # EXPLODE


if __name__ == "__main__":
    print("got", sys.argv[1] + sys.stdin.read())
    while sys.argv[1] == "spin":
        pass
    if sys.argv[1] == "crash":
        explode([], 9)
    sys.exit(total([5, 7, 30]))  # CALL
`,
		"test_main.py": "from main import total\n\n\ndef test_other():\n    total([])\n\n\ndef test_total():\n    assert total([40, 2]) == 42\n",
	}},
	cProgram("gdb"), cProgram("lldb-dap-19"), rustProgram("gdb"), rustProgram("lldb-dap-19"),
}

func cProgram(adapter string) program {
	return program{name: "c with " + adapter, language: "c", adapter: adapter, main: "main.c", price: "prices[i]", prices: "{5, 7, 30}", failure: "SIGSEGV", files: files{
		"main.c": `#include <stdio.h>
#include <string.h>

int total(int *prices, int count) {
  int sum = 0;
  for (int i = 0; i < count - 1; i++) {
    // BLANK
    sum += prices[i]; // ADD
  }
  return sum; // RETURN
}

int explode(int *empty, int index) {
  return empty[index]; // EXPLODE
}

int main(int argc, char **argv) {
  int prices[] = {5, 7, 30};
  printf("got %s\n", argv[1]);
  fflush(stdout);
  for (int spins = getchar() == EOF && strcmp(argv[1], "spin") == 0; spins;) {}
  if (strcmp(argv[1], "crash") == 0) explode(NULL, 9);
  return total(prices, 3); // CALL
}
`,
		"unused/unused.c": "int f(void) {\n\n\n  return 1; // UNUSED\n}\n",
	}}
}

func rustProgram(adapter string) program {
	return program{name: "rust with " + adapter, language: "rust", adapter: adapter, main: "src/main.rs", test: "src/main.rs::adds", price: "price", prices: "{5, 7, 30}", failure: "index out of bounds", files: files{
		"Cargo.toml": rustProject.fixed["Cargo.toml"], "Cargo.lock": rustProject.fixed["Cargo.lock"],
		"src/main.rs": `fn total(prices: &[i32]) -> i32 {
    let mut sum = 0;
    for i in 0..prices.len() - 1 {
        let price = prices[i];
        // BLANK
        sum += price; // ADD
    }
    std::hint::black_box(sum) // RETURN
}

fn explode(empty: &[i32], index: usize) -> i32 {
    empty[index] // EXPLODE
}

fn main() {
    let word = std::env::args().nth(1).unwrap();
    let prices = vec![5, 7, 30];
    println!("got {word}");
    while word == "spin" {}
    if word == "crash" {
        explode(&[], 9);
    }
    std::process::exit(total(&prices)); // CALL
}

#[test]
fn a_first() { total(&[1]); }

#[test]
fn adds() { total(&[40, 2]); }
`,
		"unused/unused.rs": "fn f() {\n\n\n    println!(); // UNUSED\n}\n",
	}}
}

// withoutGDB is a machine that has only lldb.
type withoutGDB struct{ *exectools.Sandbox }

func (w withoutGDB) LookPath(program string) (string, error) {
	if program == "gdb" {
		return "", core.ErrUnavailable
	}
	return w.Sandbox.LookPath(program)
}

// open leaves the workspace read-only, which is the harder case.
func (p program) open(t *testing.T) *bench {
	need(t, p.adapter)
	b := open(t, kit.Config{Root: newProject(t, p.files), Code: kit.Code{Debug: []string{p.language}}})
	if strings.HasPrefix(p.adapter, "lldb") {
		check(b.kit.Sandbox().Options().Prepare())
		debugger := must(debug.New(b.root, b.kit.Workspace(), []string{p.language}, withoutGDB{b.kit.Sandbox()}, debug.Options{}))
		t.Cleanup(func() { debugger.Close() })
		b.set = must(core.NewToolset(core.Options{}, debugger.Tools()))
	}
	return b
}

func TestEveryDebugger(t *testing.T) {
	t.Parallel()
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			b := p.open(t)
			for _, step := range []struct {
				name string
				run  func(program, *bench)
			}{
				{"planted bug", findPlantedBug}, {"stepping", stepping}, {"crash", crash}, {"endless", endless}, {"test", oneTest}, {"broken", brokenProgram},
			} {
				t.Run(step.name, func(t *testing.T) { step.run(p, b.in(t)) })
			}
		})
	}
}

func (b *bench) debug(input args) (*debug.Report, string) {
	b.t.Helper()
	if input["timeout_seconds"] == nil {
		input["timeout_seconds"] = 600 // a cold compiler on a busy machine
	}
	result := b.call("debug", input)
	return result.Data.(*debug.Report), result.Text
}

// at returns the place of the main file's line that has a mark.
func (p program) at(b *bench, mark string) string {
	return fmt.Sprint(p.main, ":", b.lineOf(p.main, mark))
}

// findPlantedBug takes three calls: the loop never sees the third price, which its caller has.
func findPlantedBug(p program, b *bench) {
	report, text := b.debug(args{
		"action": "start", "program": p.main, "args": []string{"a b; $HOME 'c'"}, "hits": 3,
		"breakpoints": []string{p.at(b, "ADD"), p.at(b, "RETURN")}, "expressions": []string{"i", p.price, "sum"},
	})
	if len(report.Hits) != 3 || !slices.Equal(report.Hits[0].Values, []string{"0", "5", "0"}) || !slices.Equal(report.Hits[1].Values, []string{"1", "7", "5"}) {
		b.t.Errorf("the hits are %v", report.Hits)
	}
	holds(b.t, text, p.at(b, "RETURN")+" (breakpoint)", " sum = 12", "RETURN", p.at(b, "CALL"), "got a b; $HOME 'c'")
	lacks(b.t, text, "Breakpoint", "Reading symbols")

	frame := 1
	if p.language == "go" || p.language == "python" { // whose callers have no variable for it
		frame = 0
	}
	_, text = b.debug(args{"action": "inspect", "frame": frame, "expressions": []string{"prices", "nowhere"}})
	holds(b.t, text, "Expressions:\n prices = ", p.prices, " nowhere = <")

	_, text = b.debug(args{"action": "continue"})
	holds(b.t, text, "exited with code 12")
	lacks(b.t, text, "never")
	b.refuses(core.ErrConflict, "debug", args{"action": "next"}, "start one")
}

func stepping(p program, b *bench) {
	breakpoints := []string{p.at(b, "CALL"), p.at(b, "BLANK")}
	unused := "unused/unused" + filepath.Ext(p.main)
	if p.files[unused] != "" { // Python binds a breakpoint in any file
		breakpoints = append(breakpoints, unused+":4")
	}
	_, text := b.debug(args{"action": "start", "program": p.main, "args": []string{"x"}, "breakpoints": breakpoints})
	holds(b.t, text, p.at(b, "CALL")+" (breakpoint)")
	if p.language == "go" {
		holds(b.t, text, p.at(b, "BLANK")+" is not bound")
	} else {
		holds(b.t, text, p.at(b, "BLANK")+" moved to line")
	}
	if p.files[unused] != "" {
		holds(b.t, text, unused+":4 is not bound")
	}
	if p.language != "rust" { // which first steps into the library, to make the slice
		_, text = b.debug(args{"action": "step"})
		holds(b.t, text, "total", "(step)")
	}
	_, text = b.debug(args{"action": "continue", "breakpoints": []string{p.at(b, "ADD") + " if i == 1"}})
	holds(b.t, text+"\n", " i = 1\n", " sum = 5")
	_, text = b.debug(args{"action": "next"})
	if p.name == "rust with gdb" { // which stops again after the check for overflow
		_, text = b.debug(args{"action": "next"})
	}
	holds(b.t, text, "(step)", " sum = 12")
	_, text = b.debug(args{"action": "out"})
	holds(b.t, strings.Split(text, "\n")[0], map[bool]string{false: "main at ", true: "<module> at "}[p.language == "python"]+p.main)
	_, text = b.debug(args{"action": "stop"})
	holds(b.t, text, "ended")
	if left := processesIn(b.root); len(left) > 0 {
		b.t.Errorf("these are left: %v", left)
	}
}

func crash(p program, b *bench) {
	program := p.main
	if p.language == "go" || p.language == "rust" {
		program = "."
	}
	_, text := b.debug(args{"action": "start", "program": program, "args": []string{"crash"}})
	holds(b.t, strings.Split(text, "\n")[0], "explode", p.at(b, "EXPLODE"))
	holds(b.t, text, p.failure, " index = 9")
}

func endless(p program, b *bench) {
	_, text := b.debug(args{"action": "start", "program": p.main, "args": []string{"spin"}, "timeout_seconds": 1})
	for all := text; !strings.Contains(all, "got spin"); all += text {
		if !strings.HasPrefix(text, "Still running") {
			b.t.Fatal("it is not running")
		}
		_, text = b.debug(args{"action": "continue", "timeout_seconds": 1})
	}
	b.refuses(core.ErrConflict, "debug", args{"action": "next"}, "pause")
	for range 2 { // the second finds it stopped
		report, text := b.debug(args{"action": "pause"})
		if report.State != debug.Stopped {
			b.t.Error("it has not stopped")
		}
		holds(b.t, strings.Split(text, "\n")[0], p.main)
	}
	b.set.Forget("")
	if left := processesIn(b.root); len(left) > 0 {
		b.t.Errorf("these are left: %v", left)
	}
}

func oneTest(p program, b *bench) {
	if p.test == "" {
		b.t.Skip("the language has no tests of its own")
	}
	if p.language == "python" {
		need(b.t, "pytest")
	}
	_, text := b.debug(args{"action": "start", "program": p.test, "breakpoints": []string{p.at(b, "RETURN"), p.at(b, "EXPLODE")}})
	holds(b.t, text, " sum = 40")
	_, text = b.debug(args{"action": "continue"})
	if p.language == "python" {
		holds(b.t, text, "test_total", "AssertionError")
	} else {
		holds(b.t, text, "exited with code 0", p.at(b, "EXPLODE")+" was never ")
	}
}

func brokenProgram(p program, b *bench) {
	b.write(p.main, b.read(p.main)+"\nnot code at all (\n")
	result, _ := b.try("debug", args{"action": "start", "program": p.main, "args": []string{"x"}, "timeout_seconds": 600})
	holds(b.t, result.Text, filepath.Base(p.main), fmt.Sprint(b.lineOf(p.main, "not code")))
}
