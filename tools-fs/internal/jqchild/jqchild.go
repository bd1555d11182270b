// Package jqchild evaluates a jq expression in a process of its own, which is this
// program started again. A line of jq can fill any memory inside one step that nothing
// interrupts, and Go can take memory back only from a process.
//
// Its init runs after those of the packages that it imports, so it imports few.
package jqchild

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

// Name is the child's whole command line. Its input is a [Request] on one line and then
// the JSON, and its output is an [Answer].
const Name = "toolports-jq"

// The child's exit codes for a limit that it has passed.
const (
	ExitMemory = 71
	ExitTime   = 72
)

// A Request is one expression, and the part of its results that is wanted.
type Request struct {
	Query       string
	Skip, Limit int
	// Room is how many bytes the results may take, with a line ending each.
	Room        int
	MemoryBytes int64
	// Timeout ends a child whose parent has died.
	Timeout time.Duration
}

// An Answer has results, and perhaps the failure that ended them.
type Answer struct {
	Results []string
	// More says that another result follows.
	More bool
	// Clipped is the whole size of a single result that did not fit.
	Clipped int
	Skipped int
	// Inputs counts the values that were read.
	Inputs int

	BadQuery string
	Failure  string
	BadJSON  string
	// BadLine is where the JSON goes wrong.
	BadLine int
}

func init() {
	if len(os.Args) == 1 && os.Args[0] == Name && os.Getuid() == os.Geteuid() {
		syscall.Exit(serve(os.Stdin, os.Stdout)) // os.Exit would run the hooks of a host that is built for coverage or races
	}
}

func serve(stdin io.Reader, stdout io.Writer) int {
	input := bufio.NewReaderSize(stdin, 64<<10)
	line, _ := input.ReadBytes('\n') // a line that was cut short is no JSON
	var req Request
	if json.Unmarshal(line, &req) != nil {
		return 1
	}
	go watch(req)
	if json.NewEncoder(stdout).Encode(Evaluate(req, input)) != nil {
		return 1
	}
	return 0
}

// watch ends the process when it passes a limit. A huge allocation shows here as soon
// as it is mapped, long before its pages have been written.
func watch(req Request) {
	debug.SetMemoryLimit(req.MemoryBytes / 8 * 7) // so that garbage alone never ends it
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for end := time.Now().Add(req.Timeout); time.Now().Before(end); time.Sleep(time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > uint64(req.MemoryBytes) {
			os.Exit(ExitMemory)
		}
	}
	os.Exit(ExitTime)
}
