package workday

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestInitWritesOnceOutsideTheProject(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	u.installNode()
	npmProject(u, "/npm")
	u.write(u.root, files{".npmrc": "registry=https://other.test/"})
	file := u.initialise()[1]
	text := u.sh("cat " + file)
	has(t, text, "# It may", "toolchain = ['node']", "exec-host = ['registry.test']", "exec-yield")
	lacks(t, text, "other.test", canary)

	u.sh("echo '# mine' >>" + file)
	u.write(u.home, files{"link": "=> project"})
	for want, arguments := range map[string][]string{
		"was left as it is": {}, "is in the project": {"--output", u.home + "/link/grants.toml"},
		"home folder": {"--root", u.home}, "not a folder": {"--root", "package.json"},
	} {
		out, code := u.toolports(append([]string{"init"}, arguments...)...)
		has(t, out, want)
		if code == 0 {
			t.Errorf("init %v succeeded", arguments)
		}
	}
	again, _ := u.toolports("init", "--client", "codex")
	has(t, again, "[mcp_servers.toolports]", file)
	has(t, u.sh("cat "+file), "# mine")
	u.serve("--config", file).refused("read_file", args{"path": file})
}

func TestInitPrintsEachClientsSetUp(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	for client, key := range map[string]string{"claude-desktop": "mcpServers", "cursor": "mcpServers", "gemini": "mcpServers", "vscode": "servers"} {
		out, _ := u.toolports("init", "--client", client, "--output", u.home+`/it's "`+client+`".toml`)
		var setUp map[string]map[string]struct {
			Command string
			Args    []string
		}
		_, members, _ := strings.Cut(out, "{")
		must(t, json.Unmarshal([]byte("{"+members), &setUp))
		server := setUp[key]["toolports"]
		if server.Command != binary {
			t.Fatal(out)
		}
		u.serve(server.Args[1:]...).call("write_file", args{"path": client, "content": "granted"})
	}
	out, _ := u.toolports("init", "--client", "codex")
	has(t, out, "[mcp_servers.toolports]\ncommand = '"+binary+"'\nargs = ['serve', '--config', ")
}

func TestRun(t *testing.T) {
	t.Parallel()
	u, s := newScripter(t), newSite(t, greet)
	u.write(u.root, files{".env": canary, "sub/file": "in the folder"})
	u.env = append(u.env, "toolports="+binary)
	for script, want := range map[string]string{
		`printf 'a\033[1m\r\0' | $toolports run -- cat | od -An -tx1`:                                   "61 1b 5b 31 6d 0d 00",
		`$toolports run -- sh -c 'echo out; echo err >&2; exit 7' 2>/dev/null || echo $?`:               "out\n7",
		`$toolports run -- sh -c 'kill $$' 2>/dev/null || echo $?`:                                      "143",
		`$toolports run -- no-such-program 2>/dev/null || echo $?`:                                      "127",
		`$toolports run -- cat .env 2>/dev/null || echo refused`:                                        "refused",
		`$toolports run -- touch new 2>/dev/null || $toolports run --write touch new; ls new`:           "new",
		`cd sub; $toolports run --root .. -- cat file`:                                                  "in the folder",
		`$toolports run ` + strings.Join(named(), " ") + ` curl -s https://allowed.test` + s.path + "/": "hello from allowed.test",
		`$toolports run -- curl -s http://other.test 2>&1 | grep -o -e '--exec-host other.test'`:        "--exec-host other.test",
	} {
		if got := u.sh(script); got != want {
			t.Errorf("%s printed %q", script, got)
		}
	}
}

func TestRunGivesATerminalOfItsOwn(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	has(t, u.sh(`echo typed | `+program(t, "script")+` -qec "`+binary+` run -- sh -c 'test -t 0 && read word && echo got \$word'" /dev/null`), "got typed")
}

func TestRunConfinesAnotherServer(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	u.write(u.root, files{".env": canary, "open": "readable"})
	inner := u.command(binary, "run", "--", binary, "serve", "--allow-path=.env")
	a := u.connect(inner, nil)
	has(t, a.call("read_file", args{"path": "open"}), "readable")
	a.refused("read_file", args{"path": ".env"})
}

func TestReadDirs(t *testing.T) {
	t.Parallel()
	u := newScripter(t)
	lib := u.home + "/lib"
	u.write(u.home, files{"lib/a/code.go": "package a // needle", "lib/.env": canary, "lib/out": "=> ../secret", "secret": canary, "project/door": "=> ../lib"})
	u.serve().refused("read_file", args{"path": lib + "/a/code.go"})
	a := u.serve("--write", "--read-dir", lib, "--exec-workspace")
	has(t, a.call("read_file", args{"path": lib + "/a/code.go"}), "needle")
	has(t, a.call("grep", args{"pattern": "needle|canary", "path": lib}), "a/code.go", lib)
	has(t, a.call("glob", args{"pattern": lib + "/**/*.go"}), "a/code.go")
	has(t, a.call("list_dir", args{"path": lib}), "a/")
	for _, path := range []string{lib + "/.env", lib + "/out", lib + "/../secret"} {
		a.refused("read_file", args{"path": path})
	}
	if text := a.refused("read_file", args{"path": lib + "/nope"}); strings.Count(text, "not_found") != 1 || !strings.Contains(text, lib) {
		t.Error(text)
	}
	a.refused("write_file", args{"path": lib + "/new", "content": ""})

	out, _ := a.script("echo log >$TMPDIR/out; ln -s " + u.home + "/secret $TMPDIR/link; echo log >/tmp/plain; echo $TMPDIR")
	temp := strings.Fields(out)[3]
	has(t, a.call("read_file", args{"path": temp + "/out"}), "log")
	has(t, a.call("read_file", args{"path": "/tmp/plain"}), "log")
	a.refused("read_file", args{"path": temp + "/link"})

	if out, code := u.toolports("list", "--read-dir", "door"); code == 0 {
		t.Errorf("a link of the workspace chose the folder: %s", out)
	}
}

func TestGitWorksInALinkedWorktree(t *testing.T) {
	t.Parallel()
	u := newUser(t, realRoot)
	u.sh(`git init -q; git -c user.name=t -c user.email=t@example.com commit -qm first --allow-empty; git tag v1
		git remote add origin https://someone:` + canary + `@other.test; git worktree add -q ../linked`)
	a := u.serve("--root", u.home+"/linked", "--write", "--allow-cmd=git")
	has(t, a.run("git describe --tags"), "v1")
	if out, ok := a.attempt("git", "tag", "v2"); ok {
		t.Error(out)
	}
}

func TestInitAndDoctorGiveTheRemedy(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	for command, want := range map[string]string{"init": "user.max_user_namespaces=", "doctor": "user.max_user_namespaces=", "list --exec-workspace": "toolports doctor"} {
		has(t, u.sh(program(t, "unshare")+` -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces; `+binary+` `+command+` || true'`), want)
	}
}

func TestTheDefinitionsOfAGoProjectStayShort(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	goProject(u, "")
	u.sh("git init -q")
	listed, err := u.serve(u.initialise()...).session.ListTools(t.Context(), nil)
	must(t, err)
	size := 0
	for _, tool := range listed.Tools {
		schema, _ := json.Marshal(tool.InputSchema)
		size += len(tool.Name) + len(tool.Description) + len(schema)
	}
	t.Log(size)
	if size > 20_000 {
		t.Errorf("%d tools take %d bytes", len(listed.Tools), size)
	}
}

func TestARefusedProgramSaysWhatToDo(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	u.installNode()
	u.write(u.root, files{"package.json": "{}", "node_modules/.bin/tape": "#!/bin/sh\n"})
	flags := u.initialise()
	lacks(t, u.serve(flags...).refused("exec", args{"command": "git"}), "git_status")
	u.sh("git init -q")
	a := u.serve(flags...)
	for command, want := range map[string]string{
		"tape test.js": "the rest as args", "npm test": "the rest as args", "git": "git_status", "git push": "git_status",
		"jest": "node_modules/.bin needs only its name", "curl": "--allow-cmd",
	} {
		has(t, a.refused("exec", args{"command": command}), want)
	}
}

func TestInitOffersWhatItDoesNotGrant(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	out, _ := u.toolports("init", "--output", u.home+"/early.toml")
	lacks(t, out, "git-remote")
	u.sh(`git init -q; git -c user.name=t -c user.email=t@example.com commit -qm first --allow-empty
		git init -q --bare ~/remote.git; git remote add origin ~/remote.git; git switch -qc agent/fix`)
	file := u.home + "/grants.toml"
	out, _ = u.toolports("init", "--output", file)
	has(t, out, "cannot fetch or push", "git-remote")
	if out, code := u.toolports("call", "--config", file, "git_push"); code == 0 {
		t.Errorf("it pushed with no grant: %s", out)
	}

	// Each line that the file offers works once its # is gone.
	u.sh(`sed -Ei 's/^# ([a-z-]+ = )/\1/; /^exec-publish/d' ` + file)
	a := u.serve("--config", file)
	a.call("git_push", args{})
	has(t, u.sh("git -C ~/remote.git branch"), "agent/fix")
	has(t, a.call("eval", args{"code": "print(6 * 7)"}), "42")
	a.call("memory_list", args{})

	u.write(u.root, files{"service/a.txt": ""})
	file = u.home + "/service.toml"
	out, _ = u.toolports("init", "--root", "service", "--output", file)
	has(t, out, "no git tools", "git-subfolder")
	u.sh(`sed -i 's/^# git-/git-/' ` + file)
	has(t, u.serve("--config", file).call("git_add", args{"paths": []string{"."}}), "a.txt")
}
