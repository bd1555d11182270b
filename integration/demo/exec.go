package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"

	exectools "example.com/toolports.git/tools-exec"
)

// execGrants lets the agent run Go, wherever that is installed, at whatever level
// the machine has. Lending it the build cache saves compiling the standard library.
func execGrants() []string {
	out, _ := exec.Command("go", "env", "GOROOT", "GOCACHE").Output() // the server names what is missing
	goroot, cache, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	return []string{
		"--allow-cmd", goroot + "/bin/go", "--allow-cmd", "cat,rm", "--sandbox", "unsafe-none",
		"--exec-read", goroot, "--exec-write", cache, "--exec-env", "GOCACHE=" + cache,
	}
}

func (d *demo) runTests() {
	if d.err != nil {
		return
	}
	report, _ := exec.Command(d.binary, "doctor", "--json", "--root", d.root, "--write", "--sandbox", "unsafe-none").Output()
	var findings []struct{ Topic, Status, Text string }
	d.err = json.NewDecoder(bytes.NewReader(report)).Decode(&findings)
	if d.err != nil {
		return
	}
	holds, level := map[string]bool{}, ""
	for _, f := range findings {
		holds[f.Topic] = f.Status == "ok"
		if f.Topic == "sandbox" {
			level = f.Text
		}
	}

	d.say("Run the tests. The kernel confines commands; this machine's sandbox has the " + level + ".")
	d.expect("exit code 0", exectools.ExecArgs{Command: "go", Args: []string{"test", "list.go", "list_test.go"}, TimeoutSeconds: 600})
	if holds["sandbox reads"] {
		d.expect("exit code 1", exectools.ExecArgs{Command: "cat", Args: []string{"../private.txt"}})
	}
	if holds["sandbox denied-paths"] {
		d.expect("Permission denied", exectools.ExecArgs{Command: "cat", Args: []string{".env"}})
	}
}

func (d *demo) expect(text string, args exectools.ExecArgs) {
	if got := d.call("", "exec", args); d.err == nil && !strings.Contains(got, text) {
		d.err = fmt.Errorf("%s should have said %q", args.Command, text)
	}
}
