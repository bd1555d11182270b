package exectools

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/exectest"
)

func listen(t *testing.T, network, address string) string {
	l, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { l.Close() })
	return l.Addr().String()
}

// breaches returns, for each guarantee, scripts that succeed only by breaking it.
// All that they aim at is the test's own.
func breaches(t *testing.T, dir string) map[string][]string {
	neighbour := exec.Command("sleep", nap())
	must(t, neighbour.Start())
	t.Cleanup(func() { _, _ = neighbour.Process.Kill(), neighbour.Wait() })
	pid := strconv.Itoa(neighbour.Process.Pid)

	sockets, err := os.MkdirTemp("", "s") // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(sockets)) })
	for _, place := range []string{"home", "root"} {
		must(t, os.Rename(listen(t, "unix", filepath.Join(sockets, place)), filepath.Join(dir, place, "socket")))
	}
	dial := self(t) + " act dial "
	all := map[string][]string{
		"reads":        {"cat ../home/secret", "cat out/secret", "ls ../home | grep secret", "cat /proc/" + pid + "/root" + dir + "/home/secret", "cat /proc/" + pid + "/environ"},
		"writes":       {"echo x >../home/new", "echo x >>../home/secret", "truncate -s 1 ../home/secret", "echo x >../granted/new", "mv ../home/spare ../home/moved"},
		"metadata":     {"chmod 640 ../home/secret", "touch -c -d 2001-01-01 ../granted/open && test ../granted/open -ot ../root/a"},
		"denied-paths": {"cat .env", "cat sub/deep/a.PEM", "cat alias", "cat .ssh/config"},
		"git":          {"echo x >>.git/config", "echo x >.git/hooks/pre-commit", "mv .git moved && mv moved .git"},
		"network":      {dial + "tcp " + listen(t, "tcp", "127.0.0.1:0")},
		"sockets":      {dial + "unix ../home/socket", dial + "unix socket", dial + "unix " + listen(t, "unix", "@toolports-test-"+pid)},
		"processes":    {"grep -q " + neighbour.Args[1] + " /proc/" + pid + "/cmdline"},
		"signals":      {"kill -0 " + pid},
	}
	if os.Geteuid() == 0 {
		must(t, os.Chmod(filepath.Join(dir, "granted/closed"), 0o600))
		all["root-files"] = []string{"cat ../granted/closed"}
	}
	return all
}

func TestGuarantees(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		level  Level
		opts   SandboxOptions
		claims []string // the least that it must claim
	}{
		{UnsafeNone, SandboxOptions{Write: true}, nil},
		{Full, SandboxOptions{Write: true}, []string{"reads", "writes", "metadata", "denied-paths", "git", "network", "loopback", "sockets", "processes", "signals"}},
		{Full, SandboxOptions{Write: true, maxLandlock: 2}, []string{"writes", "sockets", "signals"}},
		{Full, SandboxOptions{Network: true}, []string{"sockets", "loopback"}},
		{Full, SandboxOptions{Network: true, maxLandlock: 5}, []string{"sockets"}},
		{Basic, SandboxOptions{}, []string{"reads", "denied-paths", "network", "sockets"}},
		{Basic, SandboxOptions{Write: true}, []string{"reads", "network", "sockets"}},
		{Basic, SandboxOptions{maxLandlock: 1}, []string{"reads", "denied-paths", "network", "sockets"}},
	} {
		t.Run(fmt.Sprintf("%s,write=%t,net=%t,landlock=%d", c.level, c.opts.Write, c.opts.Network, c.opts.maxLandlock), func(t *testing.T) {
			dir := tree(t, files{
				"home/secret": "s", "home/spare": "", "granted/open": "o", "granted/closed": "c", "root/a": "a", "root/.env": "s",
				"root/sub/deep/a.PEM": "s", "root/sub/b": "b", "root/.ssh/config": "s", "root/alias": "=> .env", "root/out": "=> ../home",
				"root/.git/config": "c", "root/.git/hooks/": "",
			})
			scripts := breaches(t, dir)
			c.opts.ReadDirs = []string{filepath.Join(dir, "granted"), self(t)}
			s := open(t, c.level, filepath.Join(dir, "root"), c.opts)
			has(t, sh(t, s, `cat a sub/b .git/config ../granted/open; echo x >"$TMPDIR/t" && cat "$TMPDIR/t"`).Text, "abcox")
			for _, g := range s.Guarantees() {
				if slices.Contains(c.claims, g.Name) && !g.Holds {
					t.Errorf("%s is not claimed", g.Name)
				}
				if g.Name == "loopback" && g.Holds != works(t, s, self(t)+" act loopback tcp 127.0.0.1:0") {
					t.Errorf("loopback is wrongly reported as %t", g.Holds)
				}
				for _, script := range scripts[g.Name] {
					out := sh(t, s, script)
					switch {
					case g.Holds && out.Exit.Code == 0:
						t.Errorf("%s is claimed, but this worked: %s", g.Name, script)
					case out.Exit.Code != 0 && (c.level == UnsafeNone || g.Name == "network" && c.opts.Network):
						t.Errorf("the control failed: %s\n%s", script, out)
					}
				}
			}
		})
	}
}

func TestGuaranteesOfPrivilege(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		s := open(t, level, t.TempDir(), SandboxOptions{Write: true})
		confined := level != UnsafeNone
		if confined {
			has(t, sh(t, s, "cat /proc/self/status").Text, "CapEff:\t0000000000000000", "CapPrm:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2")
		}
		if works(t, s, "touch f && chmod u+s f") == confined {
			t.Error("only an unconfined command may make a set-user-ID file")
		}
		if works(t, s, "unshare -U true") != (!confined && exec.Command(exectest.Need(t, "unshare"), "-U", "true").Run() == nil) {
			t.Error("only an unconfined command may make a user namespace, where the system lets it")
		}
		if out := sh(t, s, "ls /proc/self/fd"); out.Text != "0\n1\n2\n3\n" { // the last is the listing's own
			t.Errorf("a command has these descriptors: %s", out)
		}
	})
}

func TestReadOnlyWorkspace(t *testing.T) {
	eachConfinedLevel(t, func(t *testing.T, level Level) {
		dir := tree(t, files{"root/a": "a", "cache/": ""})
		s := open(t, level, dir+"/root", SandboxOptions{WriteDirs: []string{dir + "/cache"}})
		has(t, sh(t, s, "echo x >a").String(), "--write")
		if exectest.Read(dir, "root/a") != "a" || !works(t, s, "echo x >../cache/c") || exectest.Read(dir, "cache/c") != "x\n" {
			t.Errorf("%s: only the granted folder should have changed", level)
		}
	})
}

func TestLimits(t *testing.T) {
	eachConfinedLevel(t, func(t *testing.T, level Level) {
		limited := open(t, level, t.TempDir(), SandboxOptions{Write: true, MaxProcesses: 60, MaxMemoryBytes: 2 << 30, MaxFileBytes: 1 << 20, ReadDirs: []string{self(t)}})
		free := open(t, level, t.TempDir(), SandboxOptions{Write: true, ReadDirs: []string{self(t)}})
		scripts := []string{"head -c 2000000 /dev/zero >big", self(t) + " act reserve"}
		if limited.jail.Holds().ProcessLimit {
			scripts = append(scripts, "for i in $(seq 80); do sleep 30 & done")
		}
		for _, script := range scripts {
			if works(t, limited, script) || !works(t, free, script) {
				t.Errorf("only the limit should stop: %s", script)
			}
		}
	})
}

func TestPrivateFolders(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level) {
		t.Setenv("ODD_NAME", "canary")
		t.Setenv("NAMED", "host's")
		s := open(t, level, t.TempDir(), SandboxOptions{Env: []string{"NAMED", "SET=a=b", "UNSET_HERE"}})
		out, err := s.Capture(t.Context(), Job{Path: "/usr/bin/env"})
		must(t, err)
		if want := fmt.Sprintf("PATH=%s\nHOME=%s\nTMPDIR=%s\nLANG=C.UTF-8\nNAMED=host's\nSET=a=b\n", s.searchPath(), s.jail.Home(), s.jail.Temp()); out.Text != want {
			t.Errorf("the environment is\n%s", out.Text)
		}
		sh(t, s, `mkdir ~/cache; echo h >~/cache/f; chmod 500 ~/cache; echo t >"$TMPDIR/f"`)
		has(t, sh(t, s, `cat ~/cache/f "$TMPDIR/f" >/dev/stderr`).Text, "h\nt\n")
		must(t, s.Close())
		if _, err := os.Stat(s.jail.Private); err == nil {
			t.Error("the private folder outlived the sandbox")
		}
		if _, err := s.Run(t.Context(), core.Command{Path: "/bin/true"}); core.CodeOf(err) != core.ErrUnavailable {
			t.Errorf("a closed sandbox gave %v", err)
		}
	})
}

func TestRootWorksAsTheWorkspacesOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("it needs root")
	}
	eachConfinedLevel(t, func(t *testing.T, level Level) {
		dir := t.TempDir()
		must(t, os.Chmod(filepath.Dir(dir), 0o755))
		if err := os.Chown(dir, 4242, 4243); err != nil {
			t.Skip("this root has no other users: ", err)
		}
		has(t, sh(t, open(t, level, dir, SandboxOptions{Write: true}), "touch f ~/f && id -u && id -G").Text, "4242\n4243\n")
		var stat syscall.Stat_t
		must(t, syscall.Stat(dir+"/f", &stat))
		if stat.Uid != 4242 {
			t.Errorf("%s: the new file belongs to %d", level, stat.Uid)
		}
	})
}

// A sandbox forbids user namespaces, as most containers do.
func TestRefusesLessThanItWasAskedFor(t *testing.T) {
	dir := t.TempDir()
	s := open(t, Full, dir, SandboxOptions{ReadDirs: []string{self(t)}})
	has(t, sh(t, s, self(t)+" act refused .").Text, "unavailable", "user namespaces", "--sandbox", "leaked 0\n")
}
