package kit_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/core/agentloop"
	"example.com/toolports.git/kit"
	"example.com/toolports.git/tools-agent/child"
)

var javascript = kit.Eval{Languages: []string{"js"}}

func cell(code string) string {
	input, _ := json.Marshal(map[string]string{"code": code})
	return string(input)
}

func TestEvalGrantsAreChecked(t *testing.T) {
	for want, config := range map[string]kit.Config{
		`takes js or python, not "ruby"`: {Eval: kit.Eval{Languages: []string{"ruby"}}},
		"--eval-memory":                  {Eval: kit.Eval{CodeMode: true, MaxMemoryBytes: 1}},
		"--eval-calls":                   {Eval: kit.Eval{CodeMode: true, MaxCalls: -1}},
		"--eval python reads files":      {Eval: kit.Eval{Languages: []string{"python"}}, Without: []string{"read_*"}},
		"left out or confirmed":          {Eval: kit.Eval{Languages: []string{"python"}}, Confirm: []string{"read_file"}},
		"--without leaves out":           {Eval: kit.Eval{CodeMode: true}, Without: []string{"eval"}},
	} {
		config.Root = t.TempDir()
		if _, err := kit.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	findings := fmt.Sprint(kit.Check(t.Context(), kit.Config{Root: t.TempDir(), Eval: javascript}))
	if !strings.Contains(findings, "{eval js ok JavaScript runs}") {
		t.Error(findings)
	}
}

func TestCodeModeReachesWhatItDoesNotList(t *testing.T) {
	h := open(t, kit.Config{Write: true, Eval: kit.Eval{CodeMode: true}, Without: []string{"delete_file"}, Agent: kit.Agent{State: filepath.Join(t.TempDir(), "s.db")}})
	h.expect("eval", cell(`await tools.create_tool({name: "again", description: "d", steps: [{tool: "eval", input: '{"code": "1"}'}]})`), "created again")
	if got := h.names(); got != "read_file write_file edit_file eval" {
		t.Errorf("listed: %s", got)
	}
	h.expect("eval", cell(`(await tools.grep({pattern: "hello"})).data.matches[0].path`), "a.txt\n")
	h.expect("eval", cell(`await tools.delete_file({path: "a.txt"})`), "not_found: there is no tool")
	h.expect("eval", cell(`await tools.again()`), "a cell cannot run another cell")
	h.expect("eval", cell(`Object.keys(tools).filter((name) => tools.help(name).text.includes("not known"))`), "[\"again\"]\n")
}

func TestCodeGetsMoreThanAPage(t *testing.T) {
	long := strings.Repeat("x", 50_000)
	h := open(t, kit.Config{Eval: javascript, Root: folder(t,
		"many.txt="+strings.Repeat("a line of forty characters, or nearly so\n", 50_000), "long.txt="+long+"\nend\n",
		"rows.csv=n\n"+strings.Repeat("1\n", 5000)+long+"\n", "huge.txt="+strings.Repeat(long+"\n", 200),
	)})
	h.expect("read_file", `{"path": "many.txt"}`, "left out")
	h.expect("eval", cell(`(await tools.read_file({path: "many.txt"})).data.lines.length`), "50000\n")
	h.expect("eval", cell(`(await tools.grep({pattern: "forty"})).data.matches.length`), "50000\n")
	h.expect("read_file", `{"path": "long.txt"}`, "clipped")
	h.expect("eval", cell(`(await tools.read_file({path: "long.txt"})).data.lines[0].text.length`), "50000\n")
	const query = `{"path": "rows.csv", "query": "SELECT n FROM t"}`
	h.expect("read_file", query, "200 rows; truncated")
	h.expect("eval", cell(`const {rows} = (await tools.read_file(`+query+`)).data; [rows.length, rows.at(-1)[0].text.length]`), "[5001,50000]\n")
	h.expect("eval", cell(`let bytes = 0
		for (let offset = 0; offset !== undefined; ) {
			const {data} = await tools.read_file({path: "huge.txt", offset})
			for (const line of data.lines) bytes += line.text.length
			offset = data.next_offset
		}
		bytes`), "10000000\n[a result of read_file was not whole")

	h = open(t, kit.Config{Eval: javascript, Databases: kit.Databases{MaxRows: 7}, Root: folder(t, "rows.csv=n\n"+strings.Repeat("1\n", 50))})
	h.expect("eval", cell(`(await tools.read_file(`+query+`)).data.rows.length`), "7\n[a result of read_file was not whole")
}

// runPromptAsCell is a child agent whose prompt is code.
func runPromptAsCell(ctx context.Context, task child.Task) error {
	res, _ := task.Tools.Call(ctx, core.Call{ID: "1", Conversation: task.Conversation, Tool: "eval", Input: []byte(cell(task.Prompt))})
	return task.Save(ctx, child.Checkpoint{Transcript: []byte("[]"), Steps: 1, Text: res.Text, Stop: agentloop.Done})
}

func TestAChildsCellHasTheChildsTools(t *testing.T) {
	root := t.TempDir()
	h := open(t, kit.Config{Root: root, Write: true, Eval: javascript, Agent: kit.Agent{
		State: filepath.Join(t.TempDir(), "s.db"), Children: kit.Children{Runner: runPromptAsCell, WorktreeDir: t.TempDir()},
	}})
	const code = `[typeof parents, "cron_set" in tools, await tools.write_file({path: "b.txt", content: ""}).then(() => "written", (e) => e.code)].join()`
	spawn := func(mode string) string {
		return cell(fmt.Sprintf("var parents = 1; await tools.agent({mode: %q, prompt: %q})", mode, code))
	}
	h.expect("eval", spawn("inspect"), "undefined,false,not_found")
	if _, err := os.Stat(filepath.Join(root, "b.txt")); err == nil {
		t.Error("a read-only child wrote")
	}
	h.expect("eval", spawn("work"), "undefined,false,written")
}

func TestAPathThatIsNowDeniedIsNotRestored(t *testing.T) {
	config := kit.Config{Root: folder(t, "a.txt=hello"), Eval: javascript, Agent: kit.Agent{State: filepath.Join(t.TempDir(), "s.db")}}
	open(t, config).expect("eval", cell(`const file = await tools.read_file({path: "a.txt"})`), "[cell 1;")
	open(t, config).expect("eval", cell(`String(file)`), "hello")
	config.DenyPaths = []string{"a.txt"}
	if text := open(t, config).expect("eval", cell(`typeof file`), "another path policy"); !strings.Contains(text, "]\nundefined\n") {
		t.Error(text)
	}
}
