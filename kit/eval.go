package kit

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	evaltools "example.com/toolports.git/tools-eval"
	"example.com/toolports.git/tools-eval/js"
)

// Eval grants cells of code that call the other tools. With [Agent.State], another
// process can rebuild their state.
type Eval struct {
	// Languages gives eval in "js", "python" or both. The first is the default (--eval).
	Languages []string
	// CodeMode advertises only eval and a few basic tools, and leaves the others to be found
	// and called from code. With no Languages it gives js (--code-mode).
	CodeMode bool
	// MaxCalls is how many tool calls one cell may make. The default is 5,000 (--eval-calls).
	MaxCalls int
	// MaxMemoryBytes bounds one interpreter. The default is 256 MiB for js, and 4 GiB for
	// python (--eval-memory).
	MaxMemoryBytes int64
	// PathsVersion stands for [Config.Paths], and must change whenever its answers do. With
	// Paths and no version, another kit restores no cell that has called a tool.
	PathsVersion string
}

const evalTool = "eval"

// basicTools are those that code mode advertises. Reading and editing go better without
// a layer of quoting, and most turns need nothing else.
var basicTools = []string{evalTool, "read_file", "write_file", "edit_file", "exec"}

func (e *Eval) unlists(tool string) bool { return e.CodeMode && !slices.Contains(basicTools, tool) }

// languages returns each of the granted ones once.
func (e *Eval) languages() (names []string) {
	for _, name := range e.Languages {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 && e.CodeMode {
		return []string{"js"}
	}
	return names
}

func (s *site) openEval(context.Context) ([]core.ToolDefinition, error) {
	grant := &s.config.Eval
	switch {
	case len(grant.languages()) == 0:
		return nil, nil
	case grant.CodeMode && !s.config.offers(evalTool):
		return nil, invalid("--code-mode reaches the tools through eval, which --only or --without leaves out")
	case slices.Contains(grant.Languages, "python") && s.config.offers(evalTool) && s.config.restrictsReading():
		return nil, invalid("--eval python reads files by itself, so read_file cannot be left out or confirmed; use --eval js, or hide files with --deny-path")
	case grant.MaxCalls < 0:
		return nil, invalid("--eval-calls cannot be negative")
	}
	cells, err := s.newCells(grant.languages(), true)
	if err != nil {
		return nil, err
	}
	s.closeLater(cells)
	s.report("eval", fixed(strings.Join(grant.languages(), ", ")))
	return cells.Tools(), nil
}

// restrictsReading reports whether the flags alone would have every Python cell refused.
func (c *Config) restrictsReading() bool {
	return !c.offers(readFile) || slices.Contains(c.Confirm, readFile)
}

func (s *site) newCells(names []string, logged bool) (*evaltools.Cells, error) {
	var languages []evaltools.Language
	for _, name := range names {
		language, err := s.newLanguage(name)
		if err != nil {
			return nil, err
		}
		languages = append(languages, language)
	}
	opts := evaltools.Options{MaxCalls: s.config.Eval.MaxCalls, PolicyVersion: s.policyVersion(), Results: s.resultTypes()}
	if logged && s.store != nil {
		opts.Log = s.store.CellLog()
	}
	return evaltools.New(languages, opts)
}

func (s *site) newLanguage(name string) (evaltools.Language, error) {
	memory := s.config.Eval.MaxMemoryBytes
	if memory != 0 && memory < 16<<20 {
		return evaltools.Language{}, invalid("--eval-memory must be at least 16")
	}
	switch name {
	case "js":
		return js.New(js.Options{MaxMemoryBytes: memory, Writable: s.writable()})
	case "python":
		return s.newPython(cmp.Or(memory, 4<<30))
	default:
		return evaltools.Language{}, invalid("--eval takes js or python, not %q", name)
	}
}

// policyVersion is a digest of all that decides which files the tools can read. The root is
// left out, since replicas of one workspace may have it in different places.
func (s *site) policyVersion() string {
	config := s.config
	hosts := ""
	if config.Paths != nil {
		hosts = cmp.Or(config.Eval.PathsVersion, rand.Text())
	}
	var hidden []string
	for _, file := range s.own {
		if rel, inside := below(s.physical, realPath(file)); inside {
			hidden = append(hidden, rel)
		}
	}
	sum := sha256.New()
	for _, list := range [][]string{config.DenyPaths, config.AllowPaths, config.ReadDirs, config.Commands.AllowPaths, config.Commands.ReadDirs, hidden, {hosts}} {
		fmt.Fprintf(sum, "%q", slices.Sorted(slices.Values(list)))
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

// checkEval runs a cell in each granted language.
func (s *site) checkEval(ctx context.Context) (findings []Finding) {
	trials := map[string]string{
		"js":     `"JavaScript runs"`,
		"python": `import sys; "Python " + sys.version.split()[0] + " runs from " + sys.executable`,
	}
	for _, name := range s.config.Eval.languages() {
		text, err := s.tryCell(ctx, name, trials[name])
		findings = append(findings, outcome("eval "+name, text, err))
		if name == "js" && !js.Filtered {
			findings = append(findings, Finding{"eval js", Note, "the engine offers cells nothing but tools, and on this system the kernel does not confine its process too"})
		}
	}
	return findings
}

func (s *site) tryCell(ctx context.Context, language, code string) (string, error) {
	cells, err := s.newCells([]string{language}, false)
	if err != nil {
		return "", err
	}
	defer cells.Close()
	cell, err := cells.Eval(ctx, evaltools.EvalArgs{Code: code})
	if err != nil {
		return "", err
	}
	return cell.Value, nil
}
