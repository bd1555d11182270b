package code

import (
	"fmt"
	"maps"
	"strings"

	"example.com/toolports.git/tools-code/lsp"
)

const (
	// users is how many files call the function tally. Each has CRLF, and a character beyond
	// the basic plane before the call. The first also has a byte order mark.
	users = 20
	// fillers is how many more files there are, so that a server takes a while to load.
	fillers = 150
)

// A project is the same small library in one language.
type project struct {
	name, language string
	// program is the server's, and needs are the other programs that the test runs.
	program   string
	needs     []string
	toolchain string
	// fixed has the library, which declares tally, an interface Shape, and two methods area.
	fixed   files
	library string
	// user and filler return a numbered file's name and text.
	user, filler func(n int) (name, text string)
	// index, if set, returns the files that must list the others.
	index func(names []string) files
	// declared is how many lines of the fixed files are references to tally.
	declared int
	// perUser is how many of a user's lines are.
	perUser int

	// method is area as a member, and dependency a symbol of the standard library, in whose source lies inDependency.
	method, dependency, inDependency string
	// body is a line of tally's, and broken the same with an unknown name.
	body, broken string
	// signature is tally's, and widened one that its callers do not fit.
	signature, widened string
	// header is where that is declared, if not in the library.
	header string
	build  []string
	// early says that the server leaves something out if it is simply asked: it is not yet
	// ready, or the project's settings exclude a file.
	early bool
}

func (p project) files() files {
	all := maps.Clone(p.fixed)
	var names []string
	add := func(name, text string) { all[name], names = text, append(names, name) }
	for n := range users {
		name, text := p.user(n)
		if n == 0 {
			text = "\ufeff" + text
		}
		add(name, strings.ReplaceAll(text, "\n", "\r\n"))
	}
	for n := range fillers {
		add(p.filler(n))
	}
	if p.index != nil {
		maps.Copy(all, p.index(names))
	}
	return all
}

// server is the built-in description, held to one of its programs.
func (p project) server() lsp.Server {
	server := must(lsp.Builtin(p.language))[0]
	if p.name == "typescript5" {
		server.Program = p.program
	}
	return server
}

// numbered returns a function that puts a number in place of each @.
func numbered(name, text string) func(int) (string, string) {
	return func(n int) (string, string) {
		number := fmt.Sprintf("%02d", n)
		return strings.ReplaceAll(name, "@", number), strings.ReplaceAll(text, "@", number)
	}
}

var projects = []project{goProject, typeScriptProject("typescript7", "tsc"), typeScriptProject("typescript5", "typescript-language-server"), pythonProject, rustProject, cProject}

var goProject = project{
	name: "go", language: "go", program: "gopls", toolchain: "go", library: "lib.go", declared: 1, perUser: 1,
	fixed: files{
		"go.mod": "module example.com/shop\n\ngo 1.26\n",
		"lib.go": `package shop

import "math/bits"

// It adds the prices.
func tally(prices []int) int {
	sum := 0
	for _, price := range prices {
		sum += price
	}
	return sum
}

type Shape interface{ area() int }

type Square struct{ side int }

func (s *Square) area() int { return s.side * s.side }

type Circle struct{}

func (Circle) area() int { return bits.OnesCount(7) } // no tally here
`},
	user:   numbered("user@.go", "package shop\n\nfunc Use@() int { return len(\"😀é\") + tally([]int{1}) }\n"),
	filler: numbered("filler@/filler.go", "package filler\n\nfunc Fill@() int { return 1@ }\n"),
	method: "Square.area", dependency: "bits.OnesCount", inDependency: "func OnesCount(x uint) int {",
	body: "sum += price", broken: "sum += qqqqq + price", signature: "tally(prices []int)", widened: "tally(prices []int, more int)",
	build: []string{"go", "build", "."},
}

func typeScriptProject(name, program string) project {
	return project{
		name: name, language: "typescript", program: program, needs: []string{"tsc"}, toolchain: "node", library: "src/lib.ts", declared: 1, perUser: 2,
		fixed: files{
			"tsconfig.json": `{"compilerOptions": {"strict": true, "noEmit": true, "lib": ["es5"], "types": []}, "include": ["src"], "exclude": ["src/user19.ts"]}`,
			"src/lib.ts": `// It adds the prices.
export function tally(prices: number[]): number {
  let sum = 0;
  for (const price of prices) {
    sum += price;
  }
  return sum;
}

export interface Shape {
  area(): number;
}

export class Square implements Shape {
  area() { return 4; }
}

export class Circle implements Shape {
  area() { return Math.floor(3.14); } // no tally here
}
`},
		user:   numbered("src/user@.ts", "/* 😀 */ import { tally } from \"./lib\";\nexport function use@() { return \"😀é\".length + tally([1]); }\n"),
		filler: numbered("src/filler@.ts", "export function fill@(): number { return 1@; }\n"),
		method: "Square.area", dependency: "Math.floor",
		body: "sum += price", broken: "sum += qqqqq + price", signature: "tally(prices: number[])", widened: "tally(prices: number[], more: number)",
		build: []string{"tsc"}, early: true,
	}
}

var pythonProject = project{
	name: "python", language: "python", program: "pyright-langserver", toolchain: "python", library: "lib.py", declared: 1, perUser: 2,
	fixed: files{"pyrightconfig.json": `{"exclude": ["user19.py"]}`, "lib.py": `import textwrap


# It adds the prices.
def tally(prices: list[int]) -> int:
    sum = 0
    for price in prices:
        sum += price
    return sum


class Square:
    def area(self) -> int:
        return 4


class Circle:
    def area(self) -> int:
        return len(textwrap.dedent(" abc"))  # no tally here
`},
	user:   numbered("user@.py", "from lib import tally\n\n\ndef use@() -> int:\n    return len(\"😀é\") + tally([1])\n"),
	filler: numbered("filler@.py", "def fill@() -> int:\n    return 1@\n"),
	method: "Square.area", dependency: "textwrap.dedent", inDependency: "def dedent(text):",
	body: "sum += price", broken: "sum += qqqqq + price", signature: "tally(prices: list[int])", widened: "tally(prices: list[int], more: int)",
	build: []string{"python3", "-B", "-c", "for n in range(20): assert getattr(__import__(f'user{n:02}'), f'use{n:02}')() == 3"}, early: true,
}

var rustProject = project{
	name: "rust", language: "rust", program: "rust-analyzer", needs: []string{"cargo"}, toolchain: "rust", library: "src/shop.rs", declared: 1, perUser: 2,
	fixed: files{
		"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"Cargo.lock": "# This file is automatically @generated by Cargo.\n# It is not intended for manual editing.\nversion = 4\n\n[[package]]\nname = \"shop\"\nversion = \"0.1.0\"\n",
		"src/shop.rs": `/// It adds the prices.
pub fn tally(prices: &[usize]) -> usize {
    let mut sum = 0;
    for price in prices {
        sum += price;
    }
    sum
}

pub trait Shape {
    fn area(&self) -> usize;
}

pub struct Square;

impl Shape for Square {
    fn area(&self) -> usize { 4 }
}

pub struct Circle;

impl Circle {
    pub fn area(&self) -> usize { std::cmp::max(2, 3) } // no tally here
}
`},
	user:   numbered("src/user@.rs", "/* 😀 */ use crate::shop::tally;\npub fn use@() -> usize { \"😀é\".len() + tally(&[1]) }\n"),
	filler: numbered("src/filler@.rs", "pub fn fill@() -> usize { 1@ }\n"),
	index: func(names []string) files {
		text := "pub mod shop;\n"
		for _, name := range names {
			text += "pub mod " + strings.TrimSuffix(strings.TrimPrefix(name, "src/"), ".rs") + ";\n"
		}
		return files{"src/lib.rs": text}
	},
	method: "Square::area", dependency: "cmp::max", inDependency: "fn max<T",
	body: "sum += price", broken: "sum += qqqqq + price", signature: "tally(prices: &[usize])", widened: "tally(prices: &[usize], _more: u8)",
	build: []string{"cargo", "check", "--offline", "--quiet"}, early: true,
}

var cProject = project{
	name: "c", language: "c", program: "clangd-19", needs: []string{"c++"}, toolchain: "c", library: "lib.cc", header: "lib.h", declared: 2, perUser: 1,
	fixed: files{
		"lib.h": `int tally(int prices);

struct Shape {
  virtual int area() = 0;
};

struct Square : Shape {
  int area() override { return 4; }
};

struct Circle {
  int area() { return 3; } // no tally here
};
`,
		"lib.cc": `#include <ctype.h>
#include "lib.h"

// It adds the prices.
int tally(int prices) {
  int sum = isdigit(0);
  for (int price = 0; price < prices; price++) {
    sum += price;
  }
  return sum;
}
`},
	user:   numbered("user@.cc", "#include \"lib.h\"\nint use@() { return sizeof(\"😀é\") + tally(1); }\n"),
	filler: numbered("filler@.cc", "int fill@() { return 1@; }\n"),
	index: func(names []string) files {
		var entries []string
		for _, name := range append(names[1:], "lib.cc") { // the first user is left out, as a new file would be
			entries = append(entries, fmt.Sprintf(`{"directory": "{root}", "file": %q, "command": "c++ -c %s"}`, name, name))
		}
		return files{"build/compile_commands.json": "[" + strings.Join(entries, ",\n") + "]"}
	},
	method: "Square::area", dependency: "isdigit", inDependency: "isdigit",
	body: "sum += price", broken: "sum += qqqqq + price", signature: "tally(int prices)", widened: "tally(int prices, int more)",
	build: []string{"sh", "-c", "cat lib.cc user0[1-9].cc user1*.cc | grep -v lib.h | c++ -fsyntax-only -include lib.h -x c++ - && c++ -fsyntax-only user00.cc"}, early: true,
}
