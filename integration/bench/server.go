package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
)

// A server is an MCP server on stdio. The client is as thin as can be, so that
// the time measured is the server's.
type server struct {
	cmd  *exec.Cmd
	in   io.WriteCloser
	out  *bufio.Reader
	sent int
}

func startServer(program string, args ...string) *server {
	s := &server{cmd: exec.Command(program, args...)}
	s.in, s.out = must(s.cmd.StdinPipe()), bufio.NewReaderSize(must(s.cmd.StdoutPipe()), 1<<16)
	check(s.cmd.Start())
	s.send("initialize", []byte(`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`))
	s.receive()
	must(fmt.Fprintln(s.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	return s
}

func (b *bench) serve(root string, grants ...string) *server {
	return startServer(b.binary, append([]string{"serve", "--root", root}, grants...)...)
}

// serveScanning starts a server that reads every file in every search.
func (b *bench) serveScanning(root string, grants ...string) *server {
	return b.serve(root, append(grants, "--no-index")...)
}

func (s *server) close() {
	s.in.Close()
	check(s.cmd.Wait())
}

func (s *server) send(method string, params []byte) {
	s.sent++
	must(fmt.Fprintf(s.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", s.sent, method, params))
}

// receive returns the text of the next answer, which must be a success.
func (s *server) receive() (text string) {
	for {
		var message struct {
			ID     *int
			Error  json.RawMessage
			Result struct {
				Content []struct{ Text string }
				IsError bool
			}
		}
		check(json.Unmarshal(must(s.out.ReadBytes('\n')), &message))
		if len(message.Result.Content) > 0 {
			text = message.Result.Content[0].Text
		}
		if message.Error != nil || message.Result.IsError {
			check(errors.New(string(message.Error) + text))
		}
		if message.ID != nil {
			return text
		}
	}
}

func (s *server) request(tool string, arguments any) {
	s.send("tools/call", fmt.Appendf(nil, `{"name":%q,"arguments":%s}`, tool, must(json.Marshal(arguments))))
}

func (s *server) call(tool string, arguments any) string {
	s.request(tool, arguments)
	return s.receive()
}

// memory returns the process's VmRSS, or its peak VmHWM, in bytes.
func (s *server) memory(field string) int64 { return memoryOf(s.cmd.Process.Pid, field) }

func memoryOf(pid int, field string) int64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))
	return 1024 * must(strconv.ParseInt(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 10, 64))
}
