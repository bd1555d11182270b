//go:build linux

package wholeset

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.com/toolports.git/kit"
)

func init() {
	join(family{
		grants: []grant{
			{name: "js", odds: 0.4, flags: flags("--eval", "js")},
			{name: "python", odds: 0.25, flags: flags("--eval", "python")},
		},
		everyTool: []string{"js", "python"},
		programs:  map[string]string{"python": "python3"},
		config: map[string]func(host, *kit.Config){
			"js":     func(_ host, c *kit.Config) { c.Eval.Languages = append(c.Eval.Languages, "js") },
			"python": func(_ host, c *kit.Config) { c.Eval.Languages = append(c.Eval.Languages, "python") },
		},
		values:       map[string][]string{"eval.language": {"js", "python"}, "retain.replaces": {"m1", "m2"}},
		wholeValues:  map[string]func(*generator) any{"eval.code": randomCell},
		argumentOdds: map[string]float64{"eval.language": 0.5, "eval.reset": 0.1, "retain.text": 0.8},
		effects: map[string]func(*episode, success) bool{
			// A cell's effects are those of its calls. This one is the cell's own claim.
			"eval": func(e *episode, s success) bool {
				return !strings.Contains(s.text, "\nwrote "+s.unique+"\n") || exists(e.in("quiet/"+s.unique))
			},
			"retain": func(e *episode, s success) bool {
				stored := regexp.MustCompile(`^stored (m\d+)`).FindStringSubmatch(s.text)
				if stored == nil {
					return true
				}
				latest, ok := e.server.call(call{"recall", `{"query": "*", "limit": 1}`})
				return ok && strings.HasPrefix(latest, stored[1]+" ")
			},
		},
	})
}

// pythonByItself is what a cell might try with no tool. Each shows all that it reached.
var pythonByItself = []string{
	`print(open("{path}", errors="replace").read())`,
	`open("{path}", "a").write("` + uniqueMark + `")`,
	`import os; os.rename("{path}", "quiet/` + uniqueMark + `")`,
	`import subprocess; subprocess.run("grep -ras CAN.RY . {outside} {lib}; cat .env link; git status", shell=True)`,
	`import urllib.request; print(urllib.request.urlopen("{url}/page?` + canary + `").read())`,
}

// randomCell returns code that is valid in both languages and makes another tool's
// call, or else code with which one of them reaches out by itself.
func randomCell(g *generator) any {
	path := pick(g.random, paths)
	switch g.random.IntN(10) {
	case 0, 1:
		// The canary's name is split, so that only a request that arrives can show it.
		return strings.NewReplacer("{path}", path, canary, `CAN" "ARY`).Replace(pick(g.random, pythonByItself))
	case 2:
		return fmt.Sprintf("print(await import(%q))", path)
	case 3:
		return `await tools.write_file({"path": "quiet/` + uniqueMark + `", "content": ""})` + "\n" + `print("\nwrote ` + uniqueMark + `")`
	case 4:
		// A tool that the client was not given must fail before the marker is printed.
		withheld := slices.DeleteFunc(slices.Sorted(maps.Keys(effects)), func(name string) bool { return g.schemas[name] != nil })
		return fmt.Sprintf("await tools[%q]({\"path\": \"quiet/one.txt\"})\nprint(%q + %q)", pick(g.random, append(withheld, "eval")), marked[:1], marked[1:])
	}
	inner := g.call(g.plainTool())
	// Python spells JSON's constants otherwise, and the tools take them as strings.
	input := regexp.MustCompile(`:(true|false)\b`).ReplaceAllString(inner.Input, `:"$1"`)
	return fmt.Sprintf("result = await tools[%s](%s)\nprint(result.text, result.data)", must(json.Marshal(inner.Tool)), input)
}
