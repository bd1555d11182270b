package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
	"example.com/toolports.git/tools-fs/pdf"
	httptools "example.com/toolports.git/tools-http"
)

// A load is the same call, made many times at once.
type load struct {
	Name  string
	Calls int
	Tool  string
	Input json.RawMessage
	// Want is in the answer to each call.
	Want string

	meta   string        // the request's _meta, if it has one
	unread time.Duration // how long the client on stdio leaves its answers unread
	routes string        // which of "stdio", "http" and "host" it applies to; empty for all
}

func (l load) params() []byte {
	if l.meta != "" {
		return fmt.Appendf(nil, `{"name":%q,"arguments":%s,"_meta":%s}`, l.Tool, l.Input, l.meta)
	}
	return fmt.Appendf(nil, `{"name":%q,"arguments":%s}`, l.Tool, l.Input)
}

func (l load) expect(answer []byte) {
	if !bytes.Contains(answer, []byte(l.Want)) {
		check(fmt.Errorf("%s: %q is not in %s", l.Name, l.Want, core.Clip(string(answer), 400)))
	}
}

var memoryGrants = []string{"--write", "--net", "--allow-addr", "127.0.0.1/32"}

// memory prints the peak resident size of a new process under each load.
func (b *bench) memory() {
	fmt.Println("\n| At once | Stdio | HTTP | Go host |\n|---|--:|--:|--:|")
	dir := b.folder()
	check(os.Setenv("XDG_CACHE_HOME", b.folder())) // so the first PDF load compiles the engine
	loads, closeSite := makeLoads(dir)
	defer closeSite()
	for _, l := range loads {
		if !must(regexp.MatchString(b.load, l.Name)) {
			continue
		}
		fmt.Printf("| %s |", l.Name)
		for _, route := range []struct {
			name string
			peak func(string, load) int64
		}{{"stdio", b.peakOnStdio}, {"http", b.peakOnHTTP}, {"host", peakOfHost}} {
			if l.routes != "" && !strings.Contains(l.routes, route.name) {
				fmt.Print(" |")
				continue
			}
			peak := route.peak(dir, l)
			fmt.Printf(" %d MiB |", peak>>20)
			if peak > core.DefaultMaxMemoryBytes {
				b.missed = append(b.missed, l.Name+" on "+route.name)
			}
		}
		fmt.Println()
	}
}

func (b *bench) peakOnStdio(dir string, l load) int64 {
	s := b.serve(dir, memoryGrants...)
	defer s.close()
	params := l.params()
	go func() {
		for id := range l.Calls {
			fmt.Fprintf(s.in, `{"jsonrpc":"2.0","id":"%d","method":"tools/call","params":%s}`+"\n", id, params)
		}
	}()
	time.Sleep(l.unread)
	for range l.Calls {
		l.expect(must(s.out.ReadBytes('\n')))
	}
	return s.memory("VmHWM")
}

func (b *bench) peakOnHTTP(dir string, l load) int64 {
	cmd := exec.Command(b.binary, append([]string{"serve", "--root", dir, "--listen", "127.0.0.1:0"}, memoryGrants...)...)
	log := bufio.NewScanner(must(cmd.StderrPipe()))
	check(cmd.Start())
	defer func() {
		check(cmd.Process.Kill())
		_ = cmd.Wait() // it reports the signal
	}()
	var url string
	for url == "" && log.Scan() {
		url = regexp.MustCompile(`http://\S+/mcp`).FindString(log.Text())
	}
	body := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":%s}`, l.params())
	l.atOnce(func() []byte {
		req := must(http.NewRequestWithContext(context.Background(), http.MethodPost, url, bytes.NewReader(body)))
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Accept", "application/json, text/event-stream")
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			return []byte(err.Error())
		}
		defer res.Body.Close()
		answer, _ := io.ReadAll(res.Body) // a short one fails the comparison
		return answer
	})
	return memoryOf(cmd.Process.Pid, "VmHWM")
}

func (l load) atOnce(call func() []byte) {
	answers := make([][]byte, l.Calls)
	var group sync.WaitGroup
	for i := range answers {
		group.Go(func() { answers[i] = call() })
	}
	group.Wait()
	for _, answer := range answers {
		l.expect(answer)
	}
}

func peakOfHost(dir string, l load) int64 {
	cmd := exec.Command(must(os.Executable()), "-host", dir)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(must(json.Marshal(l))), os.Stderr
	return must(strconv.ParseInt(string(must(cmd.Output())), 10, 64))
}

// beHost is a Go program with zero options. It runs the load on its input, and prints its peak.
func beHost(dir string) {
	var l load
	check(json.NewDecoder(os.Stdin).Decode(&l))
	pdfs := must(pdf.New(pdf.Options{CacheDir: must(os.UserCacheDir())}))
	decoders := []core.Decoder{must(fstools.NewArchiveDecoder(fstools.ArchiveOptions{})), pdfs}
	files := must(fstools.New(dir, fstools.Options{Write: true, Decoders: decoders}))
	web := must(httptools.New(httptools.Options{AllowAddrs: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}))
	set := must(core.NewToolset(core.Options{}, files.Tools(), web.Tools()))
	l.atOnce(func() []byte {
		res, _ := set.Call(context.Background(), core.Call{Tool: l.Tool, Input: l.Input}) // the text has any error
		return []byte(res.Text)
	})
	fmt.Print(memoryOf(os.Getpid(), "VmHWM"))
}
