package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/kit"
)

// A shell runs the program in this process, in a temporary workspace.
type shell struct {
	t     *testing.T
	dir   string
	env   map[string]string
	stdin string
}

// newShell makes the files, given as "name=content", and enters their folder.
func newShell(t *testing.T, files ...string) *shell {
	t.Helper()
	s := &shell{t: t, dir: filepath.Join(t.TempDir(), "root"), env: map[string]string{}}
	s.put(append(files, "a.txt=hello\n")...)
	t.Chdir(s.dir)
	return s
}

func (s *shell) put(files ...string) {
	s.t.Helper()
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		name = filepath.Join(s.dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			s.t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			s.t.Fatal(err)
		}
	}
}

// expect runs a command line, and checks its exit code and that it printed want.
func (s *shell) expect(code int, want string, args ...string) string {
	s.t.Helper()
	var out, errOut bytes.Buffer
	got := run(s.t.Context(), args, &console{in: strings.NewReader(s.stdin), out: &out, err: &errOut, getenv: func(name string) string { return s.env[name] }})
	if got != code || !strings.Contains(out.String()+errOut.String(), want) {
		s.t.Errorf("toolports %q: exit %d, want %d and %q:\n%s%s", args, got, code, want, &out, &errOut)
	}
	return out.String()
}

func TestExitCodes(t *testing.T) {
	s := newShell(t, ".env=SECRET")
	s.expect(0, "1\thello", "call", "read_file", "path=a.txt")
	s.expect(1, "not_found: ", "call", "read_file", "path=b.txt")
	s.expect(1, "invalid_input: ", "call", "read_file", `{"path":`)
	s.expect(1, "--write", "call", "write_file", "path=b.txt", "content=")
	s.expect(3, "denied: ", "call", "read_file", "path=.env")
	s.expect(2, "key=value", "call", "read_file", "a.txt")
	s.expect(2, "not a list", "call", "read_file", "path=a", "path=b")
	s.expect(2, "--wirte", "list", "--wirte")
	s.expect(2, "unexpected argument", "frobnicate")
	s.expect(2, "--root", "list", "--root", "missing")
	s.expect(2, "not a folder", "list", "--root", "a.txt")
	s.expect(2, "path rule", "list", "--deny-path", "[")
	s.expect(0, "Usage: toolports", []string{}...)
	s.expect(0, "--deny-path", "help", "serve")
	s.expect(0, "toolports ", "version")
}

func TestCallArguments(t *testing.T) {
	s := newShell(t)
	s.expect(0, "created", "call", "--write", "write_file", "path=b", "content=x=1,y=2")
	s.expect(0, "b:1:x=1,y=2", "call", "grep", "pattern=X=1,", "ignore_case=true", "context=1")
	for _, s.stdin = range []string{`{"path":"b"}`, "\xef\xbb\xbf{\"path\":\"b\"}\r\n", "\xff\xfe" + strings.Join(strings.Split(`{"path":"b"}`, ""), "\x00") + "\x00"} {
		s.expect(0, "x=1", "call", "read_file", "-")
	}
	var report callReport
	if err := json.Unmarshal([]byte(s.expect(3, `"ok":false`, "call", "--json", "read_file", "path=../x")), &report); err != nil || report.Code != "denied" {
		t.Errorf("got %+v, %v", report, err)
	}
	s.expect(0, `"data":{"paths":["b"]}`, "call", "glob", "pattern=b", "--json")

	var schema inputSchema
	if err := json.Unmarshal([]byte(`{"properties":{"args":{"type":"array"}}}`), &schema); err != nil {
		t.Fatal(err)
	}
	for pairs, want := range map[string]string{"args=a": `["a"]`, "args=a args=-b": `["a","-b"]`, `args=["a"]`: `"[\"a\"]"`, "args=[id].ts": `["[id].ts"]`} {
		if got, _ := pairsToJSON(strings.Fields(pairs), schema); string(got) != `{"args":`+want+`}` {
			t.Errorf("%s became %s", pairs, got)
		}
	}
}

func TestOnlyGrantedToolsAreListed(t *testing.T) {
	s := newShell(t)
	if out := s.expect(0, `"input_schema"`, "list", "--json"); strings.Contains(out, `"name":"write_file"`) || len(out) > 8<<10 {
		t.Errorf("with no grants, %d bytes:\n%s", len(out), out)
	}
	s.expect(0, "write_file", "list", "--write")
}

func TestPathFlags(t *testing.T) {
	s := newShell(t, "cert.pem=x", "data/a.db=x")
	s.expect(3, "denied", "call", "read_file", "path=cert.pem")
	s.expect(0, "x", "call", "--allow-path", "*.pem", "read_file", "path=cert.pem")
	s.expect(0, "x", "call", "read_file", "path=data/a.db")
	for _, rule := range []string{"*.{db,sql}", "data/", filepath.Join(s.dir, "data")} {
		s.expect(3, "denied", "call", "--deny-path", rule, "read_file", "path=data/a.db")
	}
}

func TestDenialsHoldThroughLinks(t *testing.T) {
	s := newShell(t, "v2/keys/a.txt=x", "v2/other=x")
	if err := os.Symlink("v2", "current"); err != nil {
		t.Fatal(err)
	}
	for _, rule := range []string{"current/keys", "/current/keys/*.txt", filepath.Join(s.dir, "current/keys")} {
		s.expect(3, "denied", "call", "--deny-path", rule, "read_file", "path=v2/keys/a.txt")
		s.expect(0, "x", "call", "--deny-path", rule, "read_file", "path=current/other")
	}
	s.expect(2, "the workspace itself", "list", "--deny-path", s.dir)
}

func TestAnEmptyPathGrantsNothing(t *testing.T) {
	s := newShell(t, "../c.toml=root = ''")
	for _, args := range [][]string{{"--root", ""}, {"--root="}, {"--audit", ""}, {"--config", ""}, {"--exec-write", ""}, {"--config", "../c.toml"}} {
		s.expect(2, "the path is empty", append([]string{"list", "--write"}, args...)...)
	}
}

func TestSettingsAddUp(t *testing.T) {
	s := newShell(t, "one=1", "two=2", "three=3", "../conf/t.toml=root = '../root'\nwrite = true\ndeny_path = 'one'\n")
	t.Chdir(t.TempDir())
	s.env["TOOLPORTS_CONFIG"], s.env["TOOLPORTS_DENY_PATH"] = filepath.Join(s.dir, "../conf/t.toml"), "x, {two,y}"
	if out := s.expect(0, "a.txt", "call", "--deny-path=three", "glob", "pattern=*"); !strings.HasPrefix(out, "a.txt\n[left out: 3 denied") {
		t.Errorf("got %s", out)
	}
	s.expect(0, "created", "call", "write_file", "path=new", "content=")
	s.env["TOOLPORTS_WRITE"] = "false"
	s.expect(1, "no tool", "call", "delete_file", "path=new")
	s.expect(0, "deleted", "call", "--write", "delete_file", "path=new")
	s.env["TOOLPORTS_WRITE"] = "perhaps"
	s.expect(2, "TOOLPORTS_", "list")
}

func TestConfigFile(t *testing.T) {
	s := newShell(t, "é=x", ".toolports.toml=write = true", "toolports.toml=write = true")
	s.expect(1, "no tool", "call", "delete_file", "path=a.txt") // nothing is picked up from the workspace
	for _, content := range []string{
		`deny-path = ["é"]`, "\xef\xbb\xbf# c\r\ndeny-path = 'é'\r\n", "# caf\xe9\rdeny-path = 'é'\r", "deny-path = 'e\u0301'",
		"\xff\xfe" + strings.Join(strings.Split("deny-path='", ""), "\x00") + "\x00\xe9\x00'\x00",
	} {
		s.put("../c.toml=" + content)
		s.expect(3, "denied", "call", "--config", "../c.toml", "read_file", "path=é")
	}
	for content, why := range map[string]string{
		"wirte = true": `did you mean "write"`, "write = 'yes'": "true or false", "root = ['a']": "one value", "\nwrite =": "line 2",
		"[grants]\nwrite = true": "top level", "deny-path = [true]": "text in quotes", "config = 'other'": "unknown key",
		"# c\rdeny-path = '\xe9'\r": "line 2 has a character that is not UTF-8",
	} {
		s.put("../c.toml=" + content)
		s.expect(2, why, "list", "--config", "../c.toml")
	}
	s.expect(2, "missing.toml", "list", "--config", "missing.toml")
}

func TestServersOwnFilesAreDenied(t *testing.T) {
	s := newShell(t, "etc/real[1].toml=write = true\nallow-path = '**'\naudit = '../log/audit.jsonl'\n", "log/other=x")
	if err := os.Symlink("etc/real[1].toml", "c.toml"); err != nil {
		t.Fatal(err)
	}
	s.expect(0, "write", "call", "read_file", "path=c.toml")
	s.env["TOOLPORTS_CONFIG"] = "etc/real[1].toml"
	for _, path := range []string{"c.toml", "etc/real[1].toml", "log/audit.jsonl"} {
		s.expect(3, "denied", "call", "read_file", "path="+path)
	}
	s.expect(3, "denied", "call", "move_file", "from=log", "to=x")
	s.expect(3, "denied", "call", "--config=c.toml", "--audit=log/audit.jsonl", "delete_file", "path=c.toml")
	s.expect(0, "x", "call", "--call-id=c7", "read_file", "path=log/other")

	log, err := os.ReadFile("log/audit.jsonl")
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	if err != nil || len(lines) != 12 || !json.Valid([]byte(lines[11])) || !strings.Contains(lines[1], `"phase":"denied"`) || !strings.Contains(lines[11], `"call_id":"c7"`) {
		t.Errorf("the audit file, %v:\n%s", err, log)
	}
}

func TestAStrayByteInAConfigDropsNoRule(t *testing.T) {
	s := newShell(t, "données/a=SECRET", "../comment.toml=# caf\xe9\ndeny-path = [\"données\"]\n", "../value.toml=# ok\ndeny-path = [\n\"x\",\n\"donn\xe9es\"]\n")
	s.expect(0, "SECRET", "call", "read_file", "path=données/a")
	s.expect(3, "denied", "call", "--config", "../comment.toml", "read_file", "path=données/a")
	s.expect(2, "line 4 has a character that is not UTF-8", "list", "--config", "../value.toml")
}

func TestRulesAreCheckedEvenIfUnused(t *testing.T) {
	s := newShell(t)
	s.expect(2, "--allow-addr junk", "list", "--allow-addr", "junk")
	s.expect(0, "read_file", "list", "--allow-addr", "127.0.0.1/32")
	s.expect(2, "--max-memory", "list", "--max-memory", "1")
}

func TestTheAuditStartsANewLineAfterOneThatWasCut(t *testing.T) {
	const cut = `{"time":"20`
	s := newShell(t, "../audit.log="+cut)
	s.expect(3, "nobody to ask", "call", "--audit", "../audit.log", "--confirm", "read_file", "read_file", "path=a.txt")
	log, _ := os.ReadFile("../audit.log")
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	if len(lines) != 3 || lines[0] != cut || !json.Valid([]byte(lines[1])) || !strings.Contains(lines[2], `"reason":"each use of this tool needs approval`) {
		t.Errorf("got %s", log)
	}
}

func TestTwoRootsShareAStoreAndNoCalls(t *testing.T) {
	s := newShell(t, "one/a=", "two/a=")
	for _, root := range []string{"one", "two"} {
		s.expect(0, "created", "call", "--root", root, "--state", "state.db", "--write", "--call-id", "1", "write_file", "path=new", "content=x")
		s.expect(0, "x", "call", "--root", root, "read_file", "path=new")
	}
}

// openKit opens what the flags grant, as call does.
func (s *shell) openKit(change func(*kit.Config), flags ...string) *kit.Kit {
	s.t.Helper()
	con := &console{err: io.Discard, getenv: func(name string) string { return s.env[name] }}
	parsed, err := parse(append([]string{"list"}, flags...), con)
	if err != nil {
		s.t.Fatal(err)
	}
	config, err := configure(&parsed.Selected().Target.Addr().Interface().(*listCommand).Grants, con)
	if err != nil {
		s.t.Fatal(err)
	}
	if change != nil {
		change(&config)
	}
	k, err := open(s.t.Context(), config, con)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { k.Close() })
	return k
}

// compiledCode is the folder that holds the PDF engine.
func compiledCode() string {
	dir, _ := os.UserCacheDir()
	return filepath.Join(dir, ".toolports")
}

func TestOnlyAndWithout(t *testing.T) {
	s := newShell(t)
	if out := s.expect(0, "read_file", "list", "--write", "--only", "*_file,grep", "--without", "delete_file"); strings.Count(out, "\n") != 5 || strings.Contains(out, "delete_file") {
		t.Errorf("got %s", out)
	}
	s.expect(2, "did you mean delete_file?", "list", "--without", "delete_fiel")
}
