package remedy

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestEachCauseHasItsRemedy(t *testing.T) {
	for _, c := range []struct{ path, content, want string }{
		{"proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", `profile toolports "/opt/my tools/toolports" flags=(unconfined) {` + "\n    userns,"},
		{".dockerenv", "", "--security-opt seccomp=unconfined"},
		{"sys/kernel/security/lsm", "yama,bpf", "lsm=landlock,yama,bpf"},
		{"proc/sys/kernel/unprivileged_userns_clone", "0\n", "kernel.unprivileged_userns_clone=1"},
		{"proc/sys/user/max_net_namespaces", "0\n", "user.max_net_namespaces="},
	} {
		const program = "/opt/my tools/toolports"
		if got := forLinux(fstest.MapFS{c.path: {Data: []byte(c.content)}}, program); !strings.Contains(got, c.want) {
			t.Errorf("%s: %s", c.path, got)
		}
		if got := forLinux(fstest.MapFS{}, program); strings.Contains(got, c.want) {
			t.Errorf("without %s: %s", c.path, got)
		}
	}
}
