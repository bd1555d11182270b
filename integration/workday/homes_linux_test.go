package workday

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Root uses the machine's toolchains where they are. An ordinary user gets them under
// their home folder, as the usual installers lay them out.

// output runs a program in the test's own environment.
func (u *user) output(name string, args ...string) string {
	u.t.Helper()
	out, err := exec.Command(name, args...).Output()
	needs(u.t, err)
	return strings.TrimSpace(string(out))
}

func (u *user) installGo() {
	root := u.output("go", "env", "GOROOT")
	if u.id != nil {
		u.place(root, "sdk/go1")
		u.write(u.home, files{"bin/go": "=> ../sdk/go1/bin/go"})
		u.addPath(u.home + "/bin")
	}
}

func (u *user) installNode() {
	node, npm := program(u.t, "node"), program(u.t, "npm")
	if u.id != nil {
		const prefix = ".nvm/versions/node/v20.0.0/"
		u.addPath(filepath.Dir(u.place(node, prefix+"bin/node")))
		u.place(filepath.Dir(filepath.Dir(npm)), prefix+"lib/node_modules/npm")
		u.write(u.home, files{prefix + "bin/npm": "=> ../lib/node_modules/npm/bin/npm-cli.js", prefix + "etc/npmrc": "//registry.test/:_password=" + canary})
	}
}

// installPython leaves another copy of the project's package where the base Python finds it.
func (u *user) installPython() {
	program(u.t, "python3")
	pyenv := os.Getenv("PYENV_ROOT")
	if u.id == nil {
		u.env = append(u.env, "PYENV_ROOT="+pyenv)
		return
	}
	const prefix = ".pyenv/versions/3.0.0/"
	python := program(u.t, "/usr/bin/python3")
	name := filepath.Base(python)
	u.place(python, prefix+"bin/"+name)
	u.place("/usr/lib/"+name, prefix+"lib/"+name)
	u.write(u.home, files{
		prefix + "bin/python3": "=> " + name, prefix + "bin/python": "=> " + name, ".pyenv/version": "3.0.0\n",
		prefix + "lib/python3/dist-packages/app/__init__.py": "def message(): return 'the other copy'\n",
	})
	if _, err := os.Stat(pyenv + "/libexec/pyenv"); err == nil {
		u.place(pyenv+"/libexec", ".pyenv/libexec")
		u.sh("~/.pyenv/libexec/pyenv rehash")
		u.addPath(u.home + "/.pyenv/shims")
	} else {
		u.t.Log("pyenv is not installed, so its Python is on the PATH itself")
		u.addPath(u.home + "/" + prefix + "bin")
	}
	has(u.t, u.sh(`cd; python3 -c 'import app; print(app.message())'`), "the other copy")
}

func (u *user) installUV() {
	u.installPython()
	u.addPath(filepath.Dir(u.place(projectTool(u.t, "uv/bin/uv"), ".local/bin/uv")))
}

func (u *user) installRust() {
	rustup := u.output("rustup", "show", "home")
	if u.id == nil {
		u.env = append(u.env, "RUSTUP_HOME="+rustup)
		return
	}
	u.place(rustup, ".rustup")
	u.addPath(filepath.Dir(u.place(program(u.t, "rustup"), ".cargo/bin/rustup")))
	u.write(u.home+"/.cargo/bin", files{"cargo": "=> rustup", "rustc": "=> rustup", "rustdoc": "=> rustup"})
}

func (u *user) installJava() {
	javac, mvn := program(u.t, "javac"), program(u.t, "mvn")
	if u.id != nil {
		const candidates = ".sdkman/candidates/"
		u.place(filepath.Dir(filepath.Dir(javac)), candidates+"java/17")
		u.write(u.home, files{candidates + "java/current": "=> 17", candidates + "maven/current": "=> 3"})
		u.sh("cp -RL " + filepath.Dir(filepath.Dir(mvn)) + " ~/" + candidates + "maven/3")
		u.addPath(u.home + "/" + candidates + "java/current/bin")
		u.addPath(u.home + "/" + candidates + "maven/current/bin")
	}
}
