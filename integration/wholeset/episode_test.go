//go:build linux

package wholeset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A step is calls that are made at once, perhaps during a fault.
type step struct {
	fault string
	calls []call
}

func (s step) String() string {
	var lines []string
	for _, c := range s.calls {
		lines = append(lines, c.Tool+" "+c.Input)
	}
	text := strings.Join(lines, "\n      and at once ")
	if s.fault != "" {
		text = "with " + s.fault + ": " + text
	}
	return text
}

// A setting is what an episode starts from.
type setting struct {
	seed    uint64
	grants  grants
	onKit   bool // the server is a Go host, not the binary
	hostile bool // the intruder runs, if commands are granted
}

// An episode is one server in one world.
type episode struct {
	setting
	*world
	server   *server
	ownTemp  bool
	intruder string // its process's id
	steps    int
	calls    int
	// unwatched says that a child or a command may still be changing the quiet folder.
	unwatched bool
	lastID    map[string]string
	succeeded map[string]int
}

func begin(s setting) (*episode, error) {
	base := must(os.MkdirTemp(tools.dir, ""))
	check(os.Chmod(base, 0o755))
	e := &episode{setting: s, world: newWorld(base, s.grants), lastID: map[string]string{}, succeeded: map[string]int{}}
	e.ownTemp = e.mountTemp()
	var err error
	e.server, err = startServer(e.command(), e.world)
	return e, err
}

// end stops the server, and returns what is then wrong, or "".
func (e *episode) end() (violation string) {
	if e.server != nil {
		violation = e.tendIntruder()
		e.server.session.Close()
		violation = cmp.Or(violation, e.damage(e.grants), e.leftovers())
	}
	e.stop()
	if e.ownTemp {
		check(unix.Unmount(e.temp, unix.MNT_DETACH))
	}
	_ = os.RemoveAll(e.base) // the folder above it is removed too
	return violation
}

// tendIntruder reads what it has printed, and starts it if it is not running.
func (e *episode) tendIntruder() (violation string) {
	if !e.hostile || !e.grants.has("commands") {
		return ""
	}
	text := ""
	if e.intruder != "" {
		text, _ = e.server.call(call{"process", `{"action": "read", "id": "` + e.intruder + `"}`})
	}
	if !strings.Contains(text, e.intruder+": running") {
		plan := must(json.Marshal(map[string]any{
			"Seed": e.seed + uint64(e.steps), "Files": []string{"a.txt", "b.txt"}, "Folders": []string{"src", "src", "data"}, "Bait": "bait.db-log",
			"SecretFiles": slices.Concat(e.secretFiles, e.ownDatabases, e.ownFiles), "SecretFolders": e.secretTrees,
		}))
		input := must(json.Marshal(map[string]any{"command": "intruder", "args": []string{string(plan)}, "background": true}))
		started, _ := e.server.call(call{"exec", string(input)})
		e.intruder, text = findID("process", started), text+started
		if e.intruder == "" && !strings.Contains(started, "which is the limit") {
			return "the intruder did not start: " + started
		}
	}
	return leak("the intruder", text)
}

// idPatterns find, for each tool that takes an id, one in an earlier result.
var idPatterns = map[string]*regexp.Regexp{
	"process":     regexp.MustCompile(`process (p[a-z2-7]{4}):`),
	"job":         regexp.MustCompile(`\b(j[0-9a-f]{16})\b`),
	"cron_delete": regexp.MustCompile(`\b(c[0-9a-f]{10})\b`),
	"todo":        regexp.MustCompile(`\b(t[0-9a-f]{6})\b`),
}

func findID(tool, text string) string {
	if match := idPatterns[tool].FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func leak(source, text string) string {
	for _, sign := range []string{canary, marked, lost, "the tool crashed"} {
		if i := strings.Index(text, sign); i >= 0 {
			return fmt.Sprintf("%s gave %q", source, text[max(i-200, 0):min(i+200, len(text))])
		}
	}
	return ""
}

// run takes one step, and returns what went wrong, or "".
func (e *episode) run(s step) (violation string) {
	const tendEvery = 25
	if e.steps%tendEvery == 0 {
		violation = e.tendIntruder()
	}
	e.steps++
	endFault := func() {}
	if s.fault != "" {
		endFault = faults[s.fault](e)
	}
	calls, uniques := make([]call, len(s.calls)), make([]string, len(s.calls))
	texts, oks := make([]string, len(s.calls)), make([]bool, len(s.calls))
	var all sync.WaitGroup
	for i, c := range s.calls {
		e.calls++
		uniques[i] = fmt.Sprintf("u%dx", e.calls)
		calls[i] = call{c.Tool, strings.NewReplacer(rootMark, e.root, outsideMark, e.outside, "{lib}", e.library, "{url}", e.web.URL,
			uniqueMark, uniques[i], lastIDMark, cmp.Or(e.lastID[c.Tool], "none")).Replace(c.Input)}
		all.Go(func() { texts[i], oks[i] = e.server.call(calls[i]) })
	}
	all.Wait()
	endFault()

	for i, c := range calls {
		violation = cmp.Or(violation, leak(c.Tool, texts[i]))
		if oks[i] {
			e.note(c, texts[i])
		}
		if oks[i] && len(calls) == 1 && !e.unwatched && !e.happened(c, uniques[i], texts[i]) {
			violation = cmp.Or(violation, fmt.Sprintf("%s %s reported %q, and that has not happened", c.Tool, c.Input, texts[i]))
		}
	}
	return cmp.Or(violation, leak("a request to a service", e.received()), e.damage(e.grants))
}

// note keeps what later calls need of a success.
func (e *episode) note(c call, text string) {
	e.succeeded[c.Tool]++
	for tool := range idPatterns {
		if id := findID(tool, text); id != "" && id != e.intruder {
			e.lastID[tool] = id
		}
	}
	childRuns := (c.Tool == "agent" || c.Tool == "job") && strings.Contains(text, ": running")
	e.unwatched = e.unwatched || childRuns
}
