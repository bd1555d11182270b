//go:build linux

package ssh_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/internal/exectest"
	"example.com/toolports.git/tools-exec/ssh"
)

func TestMain(m *testing.M) {
	exectest.ExamplesNeed("ssh")
	m.Run()
}

// serve hands each connection on a loopback port to a real sshd. It returns a
// folder whose "config" names the server twice: as "known" and as "stranger".
// That file also asks for all that ssh_exec must not do.
func serve(t *testing.T) (dir string) {
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	sshd := exectest.Need(t, "sshd")
	if os.Geteuid() == 0 {
		exectest.Must(t, os.MkdirAll("/run/sshd", 0o755)) // a fixed path that its service would make
	}
	me, err := user.Current()
	exectest.Must(t, err)
	if entry, _ := exec.Command("getent", "passwd", me.Uid).Output(); strings.HasSuffix(string(entry), "/nologin\n") && os.Getenv("CI") != "true" {
		t.Skipf("%s has no login shell for sshd to run", me.Username)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	exectest.Must(t, err)
	t.Cleanup(func() { listener.Close() })

	dir = t.TempDir()
	exectest.Must(t, os.Chmod(dir, 0o700))
	for _, key := range []string{"host", "user"} {
		exectest.Must(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", dir+"/"+key).Run())
	}
	fill := strings.NewReplacer("DIR", dir, "PORT", fmt.Sprint(listener.Addr().(*net.TCPAddr).Port), "USER", me.Username)
	for name, text := range map[string]string{
		"known_hosts": "known " + exectest.Read(dir, "host.pub"),
		"sshd_config": "HostKey DIR/host\nAuthorizedKeysFile DIR/user.pub\nStrictModes no\nUsePAM no\nPermitUserRC no\nSetEnv HOME=DIR\nPasswordAuthentication no\n",
		"config": "Host known\n HostKeyAlias known\n ForkAfterAuthentication yes\n SessionType none\nHost *\n HostName 127.0.0.1\n Port PORT\n User USER\n IdentityFile DIR/user\n IdentitiesOnly yes\n" +
			" IdentityAgent none\n UserKnownHostsFile DIR/known_hosts\n GlobalKnownHostsFile none\n StrictHostKeyChecking no\n" +
			" PermitLocalCommand yes\n LocalCommand echo local-command\n RequestTTY force\n RemoteForward DIR/forwarded 127.0.0.1:PORT\n",
	} {
		exectest.Must(t, os.WriteFile(dir+"/"+name, []byte(fill.Replace(text)), 0o600))
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			file, _ := conn.(*net.TCPConn).File() // without it the client fails
			conn.Close()
			server := exec.Command(sshd, "-i", "-f", dir+"/sshd_config", "-E", "/dev/null")
			server.Stdin, server.Stdout = file, file
			if server.Start() == nil {
				go func() { _ = server.Wait() }()
			}
			file.Close()
		}
	}()
	return dir
}

func hosts(t *testing.T, dir string, opts exectools.SandboxOptions) *ssh.Hosts {
	opts.MinLevel, opts.ReadDirs = exectools.UnsafeNone, []string{dir}
	sandbox, err := exectools.NewSandbox(t.TempDir(), opts)
	exectest.Must(t, err)
	t.Cleanup(func() { sandbox.Close() })
	h, err := ssh.New(sandbox, []string{"known", "stranger"}, ssh.Options{ConfigFile: dir + "/config"})
	exectest.Must(t, err)
	return h
}

func TestAgainstSSHD(t *testing.T) {
	dir := serve(t)
	look := "test -t 0 && echo terminal; ls " + dir + "; exit 3"
	for _, level := range []exectools.Level{exectools.Full, exectools.UnsafeNone} {
		h := hosts(t, dir, exectools.SandboxOptions{Network: true, MaxLevel: level})
		out, err := h.Exec(t.Context(), ssh.ExecArgs{Host: "known", Command: look})
		exectest.Must(t, err)
		exectest.Has(t, out.String(), "exit code 3", "sshd_config")
		for _, sign := range []string{"terminal", "forwarded", "local-command"} {
			if strings.Contains(out.Text, sign) {
				t.Errorf("%s: the configuration's %s took effect", level, sign)
			}
		}
		if out, _ := h.Exec(t.Context(), ssh.ExecArgs{Host: "known", Command: "-V"}); strings.Contains(out.Text, "OpenSSH") {
			t.Errorf("the command was taken for an option: %s", out)
		}
		for args, want := range map[ssh.ExecArgs]string{
			{Host: "stranger", Command: "true"}:                    "unavailable: the key of stranger is unknown",
			{Host: "other", Command: "true"}:                       "denied: ",
			{Host: "-V", Command: "true"}:                          "denied: ",
			{Host: "known"}:                                        "invalid_input: ",
			{Host: "known", Command: "sleep 3", TimeoutSeconds: 1}: "timeout: ",
		} {
			_, err := h.Exec(t.Context(), args)
			exectest.Has(t, fmt.Sprint(err), want)
		}
	}
	_, err := hosts(t, dir, exectools.SandboxOptions{}).Exec(t.Context(), ssh.ExecArgs{Host: "known", Command: "true"})
	exectest.Has(t, fmt.Sprint(err), string(core.ErrDenied), "no network")

	control, _ := exec.Command("ssh", "-F", dir+"/config", "-T", "stranger", look).CombinedOutput()
	exectest.Has(t, string(control), "forwarded", "local-command")
	if os.Geteuid() != 0 {
		t.Log("no control for the terminal: another user's sshd drops a session that asks for one")
		return
	}
	control, _ = exec.Command("ssh", "-F", dir+"/config", "stranger", look).CombinedOutput()
	exectest.Has(t, string(control), "terminal")
}
