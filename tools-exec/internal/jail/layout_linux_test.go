package jail

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

// At the basic level commands run as root, who needs no capability to read its own files.
func TestRootCannotReadClosedSettings(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("it needs root")
	}
	dir := exectest.Tree(t, map[string]string{
		"root/": "", "private/": "", "control/": "", "etc/open": "one", "etc/sub/open": "two",
		"etc/closed": "canary", "etc/sub/closed": "canary", "etc/vault/inner": "canary", "etc/alias": "=> closed",
	})
	for _, name := range []string{"closed", "sub/closed", "vault"} {
		exectest.Must(t, os.Chmod(filepath.Join(dir, "etc", name), 0o700))
	}
	defer func(old string) { settings = old }(settings)
	for guarded, canaries := range map[string]int{"etc": 0, "control": 4} {
		settings = filepath.Join(dir, guarded)
		j, err := Open(Config{Root: dir + "/root", Private: dir + "/private", Read: []string{dir + "/etc"}}, Basic)
		if err != nil {
			t.Skip(err)
		}
		defer j.Close()
		var out strings.Builder
		names := strings.Fields("open sub/open closed sub/closed vault/inner alias")
		_, err = j.Run(t.Context(), Command{Command: core.Command{Path: "/bin/cat", Args: names, Dir: dir + "/etc", Stdout: &out}}, nil)
		if want := "onetwo" + strings.Repeat("canary", canaries); err != nil || out.String() != want || j.Holds().RootFiles {
			t.Errorf("guarding %s: got %q, %v", guarded, &out, err)
		}
	}
}
