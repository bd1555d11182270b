// Bench times toolports beside its peers, checks that their answers agree, and
// prints the ratios of the medians as Markdown. See docs/performance.md.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A bench is one run. Its first error ends it, by a panic that main reports.
type bench struct {
	binary, fileServer string
	playwright         string
	load               string
	goSource, temp     string
	missed             []string
}

type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func agree[T comparable](what string, ours, theirs T) {
	if ours != theirs {
		check(fmt.Errorf("%s: we give %v, and the peer %v", what, ours, theirs))
	}
}

func main() {
	b := new(bench)
	flag.StringVar(&b.binary, "binary", "bin/toolports", "the toolports binary")
	flag.StringVar(&b.fileServer, "server-filesystem", ".tools/node/bin/mcp-server-filesystem", "the reference MCP file server")
	flag.StringVar(&b.playwright, "playwright-mcp", ".tools/playwright/node_modules/.bin/playwright-mcp", "Playwright's MCP server")
	only := flag.String("run", "", "run only the parts that match: tree, log, awkward, glob, index, large, sandbox, undo, mcp, browser, guards, growth, memory")
	flag.StringVar(&b.load, "load", "", "in the memory part, run only the loads that match")
	host := flag.String("host", "", "be the Go host of the memory part, on this workspace")
	flag.Parse()
	if *host != "" {
		beHost(*host)
		return
	}
	if err := b.run(*only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(only string) (err error) {
	defer func() {
		if p := recover(); p != nil {
			f, ok := p.(failure)
			if !ok {
				panic(p)
			}
			err = f.error
		}
	}()
	b.temp = must(os.MkdirTemp("", "toolports-bench-"))
	defer os.RemoveAll(b.temp) //nolint:errcheck // it is only a temporary folder
	b.goSource = filepath.Join(strings.TrimSpace(output("", "go", "env", "GOROOT")), "src")

	fmt.Println("| Work | Beside | Ours | Theirs | Ratio | Target |\n|---|---|--:|--:|--:|---|")
	for _, part := range []struct {
		name string
		run  func()
	}{
		{"tree", b.grepTree}, {"log", b.bigLog}, {"awkward", b.awkward}, {"glob", b.glob}, {"index", b.indexed}, {"large", b.largeTree},
		{"sandbox", b.sandbox},
		{"undo", b.undo}, {"mcp", b.mcp}, {"browser", b.browser}, {"guards", b.guards}, {"growth", b.growth}, {"memory", b.memory},
	} {
		if must(regexp.MatchString(only, part.name)) {
			part.run()
		}
	}
	fmt.Printf("\nMeasured on %s: %s/%s, %d cores of %s, %s.\n", time.Now().UTC().Format(time.DateOnly),
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), processor(), runtime.Version())
	if b.missed != nil {
		fmt.Printf("\nMissed: %s.\n", strings.Join(b.missed, "; "))
	}
	return nil
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // other systems go unnamed
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); m != nil {
		return string(m[1])
	}
	return "an unknown processor"
}

// inTurn runs the contenders alternately, after one round to warm the caches,
// and returns the median time of each.
func inTurn(rounds int, contenders ...func()) []time.Duration {
	times := make([][]time.Duration, len(contenders))
	for range rounds + 1 {
		for i, run := range contenders {
			start := time.Now()
			run()
			times[i] = append(times[i], time.Since(start))
		}
	}
	medians := make([]time.Duration, len(times))
	for i, all := range times {
		medians[i] = slices.Sorted(slices.Values(all[1:]))[rounds/2]
	}
	return medians
}

// compare prints a row of two times, and returns their ratio.
func (b *bench) compare(work, beside string, times []time.Duration, target float64) float64 {
	ratio := float64(times[0]) / float64(times[1])
	b.row(work, beside, duration(times[0]), duration(times[1]), ratio, target)
	return ratio
}

func (b *bench) row(work, beside, ours, theirs string, ratio, target float64) {
	verdict := fmt.Sprintf("≤ %g", target)
	if ratio > target {
		verdict += ", **missed**"
		b.missed = append(b.missed, work)
	}
	fmt.Printf("| %s | %s | %s | %s | %.2f | %s |\n", strings.ReplaceAll(work, "|", `\|`), beside, ours, theirs, ratio, verdict)
}

// underLimit prints a row for a server's peak memory.
func (b *bench) underLimit(work string, peak int64) {
	const limit = 64e6
	b.row(work, "the limit", megabytes(peak), megabytes(limit), float64(peak)/limit, 1)
}

func duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%.3g µs", float64(d)/1e3)
	case d < time.Second:
		return fmt.Sprintf("%.3g ms", float64(d)/1e6)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func megabytes(n int64) string { return fmt.Sprintf("%.0f MB", float64(n)/1e6) }

// output runs a peer as an agent would, and returns what it printed.
func output(dir, program string, args ...string) string {
	cmd := exec.Command(program, args...)
	var out, problems bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &problems
	// A search that finds nothing exits 1, and says nothing.
	if err := cmd.Run(); err != nil && (cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != 1 || problems.Len() > 0) {
		check(fmt.Errorf("%s: %w %s", program, err, &problems))
	}
	return out.String()
}

// versionOf returns a peer's name and version, such as "ripgrep 15.1.0".
func versionOf(program string) string {
	return strings.Join(strings.Fields(output("", program, "--version"))[:2], " ")
}

// folder makes a new folder that lasts as long as the run.
func (b *bench) folder() string { return must(os.MkdirTemp(b.temp, "")) }
