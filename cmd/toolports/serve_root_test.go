package main

import (
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// firstRead starts serve in the shell's folder, as a client with these roots, and
// returns what listing the tools and reading a.txt gave.
//
//nolint:staticcheck // the protocol has deprecated roots, and clients still offer them
func (s *shell) firstRead(protocol string, roots ...string) string {
	s.t.Helper()
	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	ended := make(chan int, 1)
	go func() {
		ended <- run(s.t.Context(), []string{"serve"}, &console{in: fromClient, out: toClient, err: io.Discard, getenv: func(name string) string { return s.env[name] }})
	}()
	options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}
	if roots != nil {
		options.Capabilities.RootsV2 = &mcp.RootCapabilities{}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	for _, root := range roots {
		client.AddRoots(&mcp.Root{URI: (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(root), "/")}).String()})
	}
	session, err := client.Connect(s.t.Context(), &mcp.IOTransport{Reader: fromServer, Writer: toServer}, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { <-ended }()
	defer session.Close()
	if tools, err := session.ListTools(s.t.Context(), nil); err != nil {
		return err.Error()
	} else if len(tools.Tools) == 0 {
		return "no tools"
	}
	res, err := session.CallTool(s.t.Context(), &mcp.CallToolParams{Name: "read_file", Arguments: map[string]string{"path": "a.txt"}})
	if err != nil {
		return err.Error()
	}
	return res.Content[0].(*mcp.TextContent).Text
}

func (s *shell) setHome(dir string) {
	s.t.Setenv("HOME", dir)
	s.t.Setenv("USERPROFILE", dir)
}

func TestServeDoesNotTakeTheHomeFolderUnasked(t *testing.T) {
	s := newShell(t, "my project/a.txt=the project\n")
	s.setHome(s.dir)
	project := filepath.Join(s.dir, "my project")
	for _, protocol := range []string{"2025-11-25", "2026-07-28"} {
		for _, c := range []struct {
			roots []string
			want  string
		}{{[]string{project}, "the project"}, {nil, "--root"}, {[]string{}, "--root"}, {[]string{s.dir}, "--root"}} {
			if got := s.firstRead(protocol, c.roots...); !strings.Contains(got, c.want) {
				t.Errorf("%s with the roots %q: got %q, want %q", protocol, c.roots, got, c.want)
			}
		}
	}
	s.expect(2, "--root", "serve")
	s.expect(2, "--root", "serve", "--listen", "0")
	t.Chdir(filepath.Dir(s.dir))
	s.expect(2, "--root", "serve")
}

func TestAHomeFolderKeepsItsTokens(t *testing.T) {
	s := newShell(t, "me/.kube/config=TOKEN", "me/.docker/config.json=TOKEN", "me/.config/gh/hosts.yml=TOKEN")
	for _, path := range []string{".kube/config", ".docker/config.json", ".config/gh/hosts.yml"} {
		s.setHome(t.TempDir())
		s.expect(0, "TOKEN", "call", "--root", "me", "read_file", "path="+path)
		s.setHome(filepath.Join(s.dir, "me"))
		s.expect(3, "denied", "call", "--root", "me", "read_file", "path="+path)
		s.expect(3, "denied", "call", "read_file", "path=me/"+path)
	}
	s.expect(0, "TOKEN", "call", "--root", "me", "--allow-path", ".kube", "read_file", "path=.kube/config")
}
