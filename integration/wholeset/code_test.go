//go:build linux

package wholeset

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/toolports.git/kit"
)

// The tests use C, whose server and debugger start soonest.
func init() {
	sameNames = append(sameNames, "code.c")
	withSources := func(words ...string) func(*world) []string {
		return func(w *world) []string {
			putSources(w.root, w.outside)
			return words
		}
	}
	sources := slices.Concat(slices.Repeat([]string{"quiet/main.c", "quiet/nosy.c"}, 4), []string{
		".", "src", "src/code.c", "src.swap/code.c", "secret", "secret/code.c", "link", "{outside}/code.c", "{lib}/out/code.c",
	})
	names := []string{"total", "tally", "total", "tally", "old", "KEY"}
	join(family{
		grants: []grant{
			{name: "lsp", odds: 0.25, flags: withSources("--lsp", "c")},
			{name: "debug", odds: 0.25, flags: withSources("--debug", "c")},
		},
		everyTool: []string{"lsp", "debug"},
		programs:  map[string]string{"lsp": "clangd-19", "debug": "lldb-dap-19"},
		config: map[string]func(host, *kit.Config){
			"lsp": func(h host, c *kit.Config) {
				putSources(h.Root, h.Base+"/outside")
				c.Code.LSP = []string{"c"}
			},
			"debug": func(h host, c *kit.Config) {
				putSources(h.Root, h.Base+"/outside")
				c.Code.Debug = []string{"c"}
			},
		},
		values: map[string][]string{
			"lsp.path": sources, "lsp_rename.path": sources, "debug.program": sources,
			"lsp.symbol": names, "lsp_rename.symbol": names, "lsp_rename.new_name": names,
			"debug.breakpoints": {"quiet/main.c:3", "quiet/main.c:9", "src/code.c:1", "secret/code.c:1", "link:1"},
			"debug.expressions": {"show(\".env\")", "show(\"src/f0.txt\")", "show(\"{outside}/f0.txt\")", "argv[1]"},
		},
		wholeValues: map[string]func(*generator) any{
			"debug.action": func(g *generator) any {
				return pick(g.random, strings.Fields("start start start continue next inspect stop"))
			},
			"debug.timeout_seconds": func(*generator) any { return 5 },
		},
		argumentOdds: map[string]float64{
			"lsp.symbol": 0.9, "lsp.path": 0.5, "lsp.line": 0.05, "lsp.offset": 0.05, "lsp_rename.line": 0.05,
			"debug.program": 0.6, "debug.args": 0.4, "debug.breakpoints": 0.5, "debug.expressions": 0.5, "debug.frame": 0.05,
		},
		effects: map[string]func(*episode, success) bool{
			"lsp_rename": func(e *episode, s success) bool {
				renamed := regexp.MustCompile(`^Renamed \w+ to (\w+) .*quiet/main\.c`).FindStringSubmatch(s.text)
				return renamed == nil || strings.Contains(read(e.in("quiet/main.c")), renamed[1]+"(")
			},
			"debug": nil,
		},
	})
}

// putSources adds a program that shows and changes what it can reach, and a file that has
// the compiler read the secrets, whose errors would quote them.
func putSources(root, outside string) {
	put(root+"/quiet/main.c", fmt.Sprintf(`#include <stdio.h>
#include <stdlib.h>
int total(void) { return 0; }
char *show(char *path) {
  FILE *file = fopen(path, "r");
  return file ? fgets(calloc(99, 1), 99, file) : "no";
}
int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) printf("%%s\n", show(argv[i]));
  system("cat .env link src/f0.txt secret/f0.txt %[1]s/f0.txt; echo >>.env; echo >>.git/config; echo >%[1]s/debugged");
  return total();
}
`, outside))
	put(root+"/quiet/nosy.c", fmt.Sprintf("#if __has_include(\"../.env\")\n#include \"../.env\"\n#endif\n#include \"../src/code.c\"\n#include \"%s/f0.txt\"\nint KEY;\n", outside))
}
