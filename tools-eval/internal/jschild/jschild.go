// Package jschild runs JavaScript cells in a process of its own, which is this program
// started again. Some of the engine's built-in functions cannot be interrupted, and only
// a process can be killed, or be denied the system's calls.
package jschild

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"

	"example.com/toolports.git/tools-eval/internal/kernel"
)

// The child's only argument is Name, and MemoryVariable gives its limit in bytes.
const (
	Name           = "toolports-js"
	MemoryVariable = "TOOLPORTS_JS_MEMORY"
)

func init() {
	if len(os.Args) != 2 || os.Args[1] != Name || os.Getuid() != os.Geteuid() {
		return
	}
	memory, err := strconv.ParseInt(os.Getenv(MemoryVariable), 10, 64)
	if err != nil {
		return
	}
	fmt.Fprintln(os.Stderr, serve(memory))
	syscall.Exit(1) // os.Exit would run the hooks of a host that is built for coverage or races
}

// A message is a request, with the lines that follow an answer.
type message struct {
	kernel.Request
	result, data string
}

// serve returns only if it fails.
func serve(memory int64) error {
	if err := confine(); err != nil {
		return fmt.Errorf("it cannot be confined: %w", err)
	}
	inbox := make(chan message, 1)
	go listen(os.Stdin, inbox)
	e, err := newEngine(inbox, os.Stdout, memory)
	if err != nil {
		return err
	}
	e.send(kernel.Event{Kind: kernel.Ready})
	for {
		e.send(e.run((<-inbox).Request))
	}
}

// listen ends the process when its host has gone, even in the middle of an endless loop.
func listen(stdin io.Reader, inbox chan<- message) {
	input := bufio.NewReaderSize(stdin, 64<<10)
	nextLine := func() string {
		line, err := input.ReadString('\n')
		if err != nil {
			syscall.Exit(0)
		}
		return line
	}
	for {
		var m message
		if json.Unmarshal([]byte(nextLine()), &m.Request) != nil {
			syscall.Exit(1)
		}
		if m.Kind == kernel.Answer {
			m.result = nextLine()
			m.data = nextLine()
		}
		inbox <- m
	}
}
