package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	exectools "example.com/toolports.git/tools-exec"
	fstools "example.com/toolports.git/tools-fs"
)

func (b *bench) sandbox() {
	dir := b.folder()
	empty, full := b.serve(dir, "--allow-cmd", "true"), b.serve(b.goSource, "--allow-cmd", "true")
	defer empty.close()
	defer full.close()
	runTrue := func(s *server) func() {
		return func() {
			agree("the exit of true", strings.Contains(s.call("exec", exectools.ExecArgs{Command: "true"}), "code 0"), true)
		}
	}
	times := inTurn(201, runTrue(empty), func() {
		output(dir, "bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--die-with-parent", "--new-session",
			"--ro-bind", "/usr", "/usr", "--ro-bind", "/etc", "/etc", "--ro-bind-try", "/lib", "/lib", "--ro-bind-try", "/lib64", "/lib64",
			"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind", dir, dir, "/usr/bin/true")
	}, runTrue(full))
	b.compare("sandboxed `true`, empty workspace", versionOf("bwrap"), times, 1)
	b.compare("sandboxed `true`, in the Go source tree", "ours, empty", []time.Duration{times[2], times[0]}, 3)
}

func (b *bench) mcp() {
	const peer = "server-filesystem"
	dir, text := b.folder(), strings.Repeat(strings.Repeat("some text ", 6)+"end\n", 64)
	file := filepath.Join(dir, "a.txt")
	check(os.WriteFile(file, []byte(text), 0o644))

	var servers []*server
	b.compare("start to the first MCP answer", peer, inTurn(11,
		func() { servers = append(servers, b.serve(dir, "--write")) },
		func() { servers = append(servers, startServer(b.fileServer, dir)) }), 0.1)
	for _, s := range servers[2:] {
		s.close()
	}
	ours, theirs := servers[0], servers[1]
	defer ours.close()
	defer theirs.close()
	ourMemory, theirMemory := ours.memory("VmRSS"), theirs.memory("VmRSS")
	b.row("idle memory", peer, megabytes(ourMemory), megabytes(theirMemory), float64(ourMemory)/float64(theirMemory), 0.35)

	var ourText, theirText string
	b.compare("a 4 KB read over MCP", peer, inTurn(3001,
		func() { ourText = ours.call("read_file", fstools.ReadArgs{Path: file}) },
		func() { theirText = theirs.call("read_text_file", fstools.ReadArgs{Path: file}) }), 1.2)
	agree("the text read", regexp.MustCompile(`\A.*\n|(?m)^\d+#\w+\t`).ReplaceAllString(ourText, "")+"\n", theirText)
}
