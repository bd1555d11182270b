package code

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	"example.com/toolports.git/tools-code/lsp"
)

// shellServer stands for a build script. Each question runs the workspace's server.sh, and
// fails with what that printed.
var shellServer = lsp.Server{Language: "words", Program: "bash", Args: []string{"server.sh"}, Extensions: map[string]string{".txt": "text"}, Waits: true}

func openWithCargo(t *testing.T, content files) *bench {
	need(t, "cargo")
	content["a.txt"] = "word"
	return open(t, kit.Config{
		Root: newProject(t, content), Write: true,
		Commands: kit.Commands{Toolchains: []string{"rust"}}, Code: kit.Code{Servers: []lsp.Server{shellServer}},
	})
}

func (b *bench) asServer(script string) string {
	b.write("server.sh", "exec >&2\n"+script+"\nexit 3")
	result, _ := b.try("lsp", referencesToWord)
	return result.Text
}

func (b *bench) asCommand(script string) string {
	var printed strings.Builder
	check(b.kit.Sandbox().Options().Prepare())
	must(b.kit.Sandbox().Run(b.t.Context(), core.Command{Path: "/bin/bash", Args: []string{"-c", script}, Stdout: &printed, Stderr: &printed}))
	b.t.Log(printed.String())
	return strings.TrimSpace(printed.String())
}

func TestAServerAndCommandsCannotChangeEachOthersCache(t *testing.T) {
	t.Parallel()
	b := openWithCargo(t, files{})
	commands := b.asCommand("mkdir -p $CARGO_HOME/git; echo $CARGO_HOME")
	servers := filepath.Join(commands, "../../apart/cargo")
	plant := "exec 2>/dev/null; touch $CARGO_HOME/config && echo OWN; touch " + commands + "/config && echo COMMANDS; " +
		"touch $CARGO_HOME/git/x && echo DOWNLOADS; touch " + servers + "/config && echo SERVERS"
	text := b.asServer(plant)
	holds(t, text, "OWN", "SERVERS")
	lacks(t, text, "COMMANDS", "DOWNLOADS")
	text = b.asCommand(plant)
	holds(t, text, "OWN", "COMMANDS", "DOWNLOADS")
	lacks(t, text, "SERVERS")
}

func TestAServerHasWhatCommandsHaveDownloaded(t *testing.T) {
	t.Parallel()
	need(t, "git")
	b := openWithCargo(t, files{
		"Cargo.toml": rustProject.fixed["Cargo.toml"] + "[dependencies]\ninner = { git = \"file:///tmp/inner\" }\n", "src/lib.rs": "",
	})
	const list = "cargo tree --offline --quiet"
	lacks(t, b.asServer(list), "inner v0.1.0")
	b.asCommand(`(cd /tmp && cargo new --quiet --lib --vcs git inner && cd inner && git add . && git -c user.name=t -c user.email=t@example.com commit -qm one)
		cargo fetch; rm -rf /tmp/inner`)
	holds(t, b.asServer(list), "inner v0.1.0")
}

func TestTheHostFollowsNoLinkInACache(t *testing.T) {
	t.Parallel()
	b, outside := openWithCargo(t, files{}), newProject(t, files{"registry/cache/kept": "CANARY", "config.toml": "CANARY"})
	b.asCommand("cd $CARGO_HOME; rm -rf registry; ln -s " + outside + "/registry registry")
	for _, name := range []string{"config.toml", "registry/cache", "registry", "."} {
		plant := "at=$(realpath -s $CARGO_HOME/" + name + "); rm -rf $at; ln -s " + filepath.Join(outside, name) + " $at && echo PLANTED"
		holds(t, b.asServer(plant), "PLANTED")
		lacks(t, b.asServer("cat $CARGO_HOME/config.toml $CARGO_HOME/registry/cache/kept"), "CANARY")
		found := must(filepath.Glob(outside + "/*/*"))
		if len(found) != 1 || string(must(os.ReadFile(outside+"/config.toml"))) != "CANARY" || string(must(os.ReadFile(found[0]+"/kept"))) != "CANARY" {
			t.Fatalf("a link at %s changed the folder outside: %q", name, found)
		}
		// A folder that leads out is refused, until the user deletes it.
		check(os.RemoveAll(b.asCommand("echo $CARGO_HOME") + "/../../apart/cargo"))
	}
}
