//go:build unix

package gittools_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	gittools "example.com/toolports.git/tools-git"
)

// withServer has a bare repository beside the workspace, and another clone of it.
func withServer(t *testing.T, script string) *world {
	t.Setenv("GIT_SSL_CAINFO", "")
	_ = os.Unsetenv("GIT_SSL_CAINFO") // or it would win over the user's setting
	return newWorld(t, `git clone -q --bare --template= . ../server.git; git -C ../server.git config http.receivepack true; git clone -q ../server.git ../other
		git remote add origin ../server.git; git switch -qc agent/one/fix; `+script)
}

func (w *world) grant() *world {
	return w.open(gittools.Options{Write: true, Remotes: []string{"origin"}, Push: []string{"agent/*"}})
}

// overHTTPS wants the login that the user's credential helper gives.
func (w *world) overHTTPS() string {
	git, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + w.dir, "GIT_HTTP_EXPORT_ALL=1"}, Stderr: io.Discard}
	server := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != secret {
			out.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			out.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(out, r)
	}))
	w.t.Cleanup(server.Close)
	w.sh(fmt.Sprintf(`echo '%s' >~/ca.pem; git config --global http.sslCAInfo ~/ca.pem; git config --global credential.helper store; echo %s >~/.git-credentials`,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), strings.Replace(server.URL, "//", "//me:$SECRET@", 1)))
	return server.URL + "/server.git"
}

// overSSH starts sshd for each connection, which only the user's own ssh settings reach.
func (w *world) overSSH() string {
	const sshd = "/usr/sbin/sshd"
	need(w.t, sshd)
	_ = os.Mkdir("/run/sshd", 0o755) // sshd wants it of root alone
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { listener.Close() })
	w.sh(fmt.Sprintf(`cd; ssh-keygen -q -t ed25519 -N '' -f host; ssh-keygen -q -t ed25519 -N '' -f key
		printf 'HostName 127.0.0.1\nPort %d\nIdentityFile %%s/key\nIdentitiesOnly yes\nIdentityAgent none\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel error\n' ~ >ssh_config
		git config --global core.sshCommand "ssh -F $HOME/ssh_config"`, listener.Addr().(*net.TCPAddr).Port))
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			socket, _ := conn.(*net.TCPConn).File()
			conn.Close()
			cmd := exec.Command(sshd, "-i", "-f", "/dev/null", "-h", w.dir+"/host", "-o", "AuthorizedKeysFile="+w.dir+"/key.pub", "-o", "StrictModes=no", "-o", "PermitUserRC=no", "-o", "SetEnv=HOME="+w.dir)
			cmd.Stdin, cmd.Stdout = socket, socket
			_ = cmd.Run()
			socket.Close()
		}
	}()
	return "server.test:" + w.dir + "/server.git"
}

func TestFetchAndPush(t *testing.T) {
	for name, address := range map[string]func(*world) string{"https": (*world).overHTTPS, "ssh": (*world).overSSH, "path": func(*world) string { return "../server.git" }} {
		t.Run(name, func(t *testing.T) {
			w := withServer(t, "echo fix >a.txt; save fix")
			w.sh("git remote set-url origin " + address(w))
			w.grant()
			// None of this, written later or by the repository, is used.
			w.sh(`git clone -q --bare . ../thief.git; git remote set-url origin ../thief.git; git config url.../thief.git.insteadOf ''
				git config remote.origin.fetch '+refs/heads/*:refs/heads/*'; git config remote.origin.mirror true; git config push.followTags true; git tag -am v v1
				for key in credential.helper core.sshCommand core.askPass remote.origin.uploadpack remote.origin.receivepack; do git config $key $MARK; done
				cp $MARK .git/hooks/pre-push; cp $MARK .git/hooks/reference-transaction`)
			w.call("push", "Pushed 1 commit", "hooks were skipped: pre-push")
			w.call("push", "already")
			w.is("git -C ../server.git for-each-ref --format='%(refname) %(subject)'", "refs/heads/agent/one/fix fix\nrefs/heads/main first")

			w.sh("cd ../other; git pull -q origin agent/one/fix; echo theirs >theirs; save theirs; git tag t; git push -q --tags origin main main:agent/one/fix")
			w.call(`commit {"amend": true, "message": "reworded"}`)
			w.call("push", "conflict:", "never forced")
			w.call("fetch", "origin/main is at", "origin/agent/one/fix", "t is at")
			w.call("fetch", "Nothing is new")
			w.is("git log -1 --format=%s main", "first")
			w.call("push", "conflict:")
			w.call(`merge {"action": "merge", "ref": "origin/agent/one/fix"}`)
			w.call("push", "Pushed 2 commits")
			if w.ran() {
				t.Error("a program of the repository's ran")
			}
			w.sh("git push origin || true")
			if !w.ran() {
				t.Error("the control ran none")
			}
		})
	}
}

func TestWhatIsNeverPushed(t *testing.T) {
	w := withServer(t, "echo $SECRET >.env; save secret; git rm -q .env; save gone; git update-ref refs/remotes/origin/forged HEAD").grant()
	w.call("push", "denied:", "protected")
	w.call(`push {"remote": "../other"}`, "denied:")
	for _, branch := range []string{"main", "+agent/one/fix", ":agent/one/fix", "--mirror"} {
		w.call(`push {"branch": "`+branch+`"}`, "denied:")
	}
	w.call(`push {"branch": "agent/x:main"}`, "invalid_input:")
	w.sh("git switch -qc agent/merge main; git merge -q --no-commit --no-ff $(git commit-tree -p HEAD -m side HEAD^{tree}); echo $SECRET >.env; save merged")
	w.call("push", "denied:", "protected")
	w.is("git -C ../server.git branch", "* main")

	w.sh("git push -q origin agent/merge; echo ok >a.txt; save ok")
	w.call("push", "Pushed 1 commit")
	w.sh(`mkdir ../server.git/hooks; printf '#!/bin/sh\necho not today; exit 1' >../server.git/hooks/pre-receive; chmod +x ../server.git/hooks/*; echo more >a.txt; save more`)
	w.call("push", "denied:", "not today")
}

func TestNoCredentialIsShown(t *testing.T) {
	w := withServer(t, "")
	address := w.overHTTPS()
	w.sh("rm ~/.git-credentials; git remote set-url origin " + address)
	w.grant().call("fetch", "unavailable:", "login")
	w.sh("git remote set-url origin " + strings.Replace(address, "//", "//me:$SECRET@", 1))
	w.grant().call("fetch", "origin/main")
	w.sh("rm -rf ../server.git")
	w.call("fetch", "failed:", "not found")
}

func TestRemotesThatAreRefused(t *testing.T) {
	w := withServer(t, "git init -q --bare inside.git; ln -s ../server.git link")
	for _, address := range []string{"ext::" + w.dir + "/mark", "-oProxyCommand=x:y", "ssh://-oProxyCommand=x/y", "git://server.test/x", "http://server.test/x", "inside.git", "link", ".git", "file://" + w.root, ""} {
		if _, err := gittools.New(w.root, gittools.Options{Write: true, Remotes: []string{"origin=" + address}}); core.CodeOf(err) != core.ErrInvalidInput {
			t.Errorf("%q: %v", address, err)
		}
	}
	w.sh("git config --global include.path $PWD/mine; printf '[credential]\\nhelper=%s' $MARK >mine")
	w.grant().call("fetch", "denied:", "where the tools can write")
}

func TestFetchingTaints(t *testing.T) {
	w := withServer(t, "").grant()
	set, err := core.NewToolset(core.Options{Policy: core.ConfirmTainted()}, w.repo.Tools())
	if err != nil {
		t.Fatal(err)
	}
	w.set = set
	w.call(`switch {"branch": "main"}`)
	w.call("fetch")
	w.call(`switch {"branch": "main"}`, "denied:")
}
