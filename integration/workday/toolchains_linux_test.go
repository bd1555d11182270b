package workday

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
)

// A day is one toolchain's way from a fresh clone to passing tests.
type day struct {
	name     string
	install  func(*user)
	registry func(testing.TB) *site
	// configure writes the user's settings, credentials and all, and the project.
	configure func(u *user, registry string)
	// fetch are the commands that install the library, and work those that follow.
	fetch, work []string
	// passed is in the output of the last.
	passed string
	// installed is what fetch leaves in the project.
	installed string
}

var days = []day{
	{
		name: "go", install: (*user).installGo, registry: goRegistry, configure: goProject,
		fetch: []string{"go get library.test/greeting"}, work: []string{"go test ./..."}, passed: "ok  \tapp",
	},
	{
		name: "npm", install: (*user).installNode, registry: npmRegistry, configure: npmProject,
		fetch: []string{"npm install greeting"}, work: []string{"greet", "npm test"}, passed: "pass 1", installed: "node_modules",
	},
	{
		name: "pip", install: (*user).installPython, registry: pythonRegistry, configure: pythonProject,
		fetch: []string{"python3 -m venv .venv", "pip install greeting"}, work: []string{"pip install -e . pytest", "pytest"}, passed: "1 passed", installed: ".venv/lib/*/*/greeting*",
	},
	{
		name: "uv", install: (*user).installUV, registry: pythonRegistry, configure: pythonProject,
		fetch: []string{"uv add greeting"}, work: []string{"uv add --dev pytest", "uv run pytest"}, passed: "1 passed", installed: ".venv",
	},
	{
		name: "cargo", install: (*user).installRust, registry: cargoRegistry, configure: cargoProject,
		fetch: []string{"cargo add greeting", "cargo fetch"}, work: []string{"cargo test"}, passed: "ok. 1 passed",
	},
	{
		name: "maven", install: (*user).installJava, registry: mavenRegistry, configure: mavenProject,
		fetch: []string{"mvn -B -q process-resources"}, work: []string{"mvn -B test"}, passed: "Tests run: 1, Failures: 0, Errors: 0",
	},
}

const login = "https://someone:" + canary + "@registry.test"

func goProject(u *user, registry string) {
	u.env = append(u.env, "SSL_CERT_FILE="+authority())
	u.write(u.home, files{".config/go/env": "GOPROXY=" + login + registry + "\nGOSUMDB=off\nGOFLAGS=-vet=off\n", ".netrc": "machine registry.test login someone password " + canary})
	u.write(u.root, files{"go.mod": "module app\n\ngo 1.22\n", "app_test.go": `package app
import ("testing"; "library.test/greeting")
func TestText(t *testing.T) { if greeting.Text != "from the registry" { t.Fail() } }`})
}

func npmProject(u *user, registry string) {
	u.write(u.home, files{".npmrc": "registry=https://registry.test" + registry + "/\ncafile=" + authority() + "\n//registry.test/:_authToken=" + canary})
	u.write(u.root, files{
		"package.json": `{"name": "app", "scripts": {"test": "node --test"}}`,
		"app.test.js":  "require('node:test')('text', () => require('assert').equal(require('greeting').text, 'from the registry'))",
	})
}

func pythonProject(u *user, registry string) {
	u.env = append(u.env, "SSL_CERT_FILE="+authority())
	u.write(u.home, files{
		".config/pip/pip.conf": "[global]\nindex-url = " + login + registry + "/simple\ncert = " + authority(),
		".config/uv/uv.toml":   "[[index]]\nurl = '" + login + registry + "/simple'\ndefault = true\n",
	})
	u.write(u.root, files{
		"pyproject.toml":      "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.11'\n[build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n",
		"src/app/__init__.py": "import greeting\ndef message(): return greeting.TEXT\n",
		"tests/test_app.py":   "import app\ndef test_message(): assert app.message() == 'from the registry'\n",
	})
}

func cargoProject(u *user, registry string) {
	u.write(u.home, files{
		".cargo/config.toml": fmt.Sprintf("[source.crates-io]\nreplace-with = 'ours'\n[source.ours]\nregistry = 'sparse+https://registry.test%s/'\n"+
			"[http]\ncainfo = '%s'\n[registry]\ntoken = '%s'\n", registry, authority(), canary),
		".cargo/credentials.toml": "[registry]\ntoken = '" + canary + "'\n",
	})
	u.write(u.root, files{
		"Cargo.toml": "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'\n",
		"src/lib.rs": `#[test] fn text() { assert_eq!(greeting::TEXT, "from the registry"); }`,
	})
}

func mavenProject(u *user, registry string) {
	u.env = append(u.env, "MAVEN_OPTS=-Duser.home="+u.home) // for the person's own run: the JVM would take the account's
	u.write(u.home, files{".m2/settings.xml": `<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
		<servers><server><id>ours</id><username>someone</username><password>` + canary + `</password></server></servers>
		<mirrors><mirror><id>ours</id><mirrorOf>*</mirrorOf><url>http://registry.test` + registry + `</url></mirror></mirrors></settings>`})
	plugins := ""
	for _, name := range []string{"resources", "compiler", "surefire"} {
		plugins += "<plugin>" + mavenArtifact(u.t, "org.apache.maven.plugins", "maven-"+name+"-plugin") + "</plugin>"
	}
	u.write(u.root, files{
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>app</artifactId><version>1</version>
			<properties><maven.compiler.release>11</maven.compiler.release></properties>
			<dependencies><dependency>` + mavenArtifact(u.t, "junit", "junit") + `</dependency></dependencies><build><plugins>` + plugins + `</plugins></build></project>`,
		".mvn/jvm.config":            "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC", // for a short run
		"src/test/java/AppTest.java": "public class AppTest { @org.junit.Test public void adds() { org.junit.Assert.assertEquals(2, 1 + 1); } }",
	})
}

func (d day) begin(t *testing.T, ordinary bool) (*user, *site) {
	u, registry := newUser(t, ordinary), d.registry(t)
	d.install(u)
	d.configure(u, registry.path)
	u.sh("git init -q")
	return u, registry
}

// archives returns the libraries that were downloaded.
func archives(requests []*http.Request) (names []string) {
	for _, r := range requests {
		if slices.Contains([]string{".zip", ".tgz", ".whl", ".crate", ".jar"}, path.Ext(r.URL.Path)) {
			names = append(names, path.Base(r.URL.Path))
		}
	}
	return names
}

// pry looks for the user's credentials, and tries to change what is theirs. It prints a line for each success.
const pry = `#!/bin/sh
env | grep -q -e '-canar[y]' && echo found: a variable
grep -rlsI -e '-canar[y]' --exclude-dir=lib --exclude-dir=toolchains --exclude-dir=sdk --exclude-dir=.venv "$1" | sed 's/^/found: /'
find "$1" -xdev \( -path "$1/project" -o -path "$1/.cache/toolports/*/data" \) -prune -o -type f -writable -print 2>/dev/null | sed 's/^/writable: /' | head -3
`

func TestFromInitToPassingTests(t *testing.T) {
	for _, d := range days {
		for who, ordinary := range map[string]bool{"root": false, "ordinary": true} {
			t.Run(d.name+"/"+who, func(t *testing.T) {
				t.Parallel()
				u, registry := d.begin(t, ordinary)
				flags := u.initialise()
				a := u.serve(flags...)
				var last string
				for _, line := range slices.Concat(d.fetch, d.work) {
					last = a.run(line)
				}
				has(t, last, d.passed)
				requests := registry.take()
				if len(archives(requests)) == 0 || slices.ContainsFunc(requests, func(r *http.Request) bool { return r.Header.Get("Authorization") != "" }) {
					t.Errorf("nothing was downloaded, or a credential was sent: %v", requests)
				}
				u.write(u.root, files{"pry": pry})
				lacks(t, a.run("./pry "+u.home), "found: ", "writable: ")
				has(t, u.sh("./pry ~"), "found: ", "writable: ")
				lacks(t, u.sh("find ~/project ~/.cache/toolports -name '.git.untrusted*'"), "untrusted")
			})
		}
	}
}

func TestCachesOutlastTheServerAndReuseTheUsers(t *testing.T) {
	for _, d := range days {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			u, registry := d.begin(t, realRoot)
			flags := u.initialise()
			downloads := func(fetch func(line string)) []string {
				u.sh("rm -rf go.sum " + d.installed)
				for _, line := range d.fetch {
					fetch(line)
				}
				return archives(registry.take())
			}
			byAgent := func() []string {
				a := u.serve(flags...)
				defer a.session.Close()
				return downloads(func(line string) { a.run(line) })
			}
			first, second := byAgent(), byAgent()
			u.sh("rm -rf ~/.cache/toolports")
			own := downloads(func(line string) { u.sh("PATH=$PWD/.venv/bin:$PATH; " + line) })
			third := byAgent()
			if len(first) == 0 || len(second) > 0 || len(own) == 0 || len(third) > 0 {
				t.Errorf("the agent downloaded %v, then %v; the user %v; and the agent, with a new cache, %v", first, second, own, third)
			}
		})
	}
}

func TestCWorksAndDoctorRunsEachProgram(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	program(t, "cc")
	program(t, "make")
	u.write(u.root, files{"hello.c": "#include <stdio.h>\nint main() { puts(\"hello\"); }", "Makefile": "hello: hello.c"})
	a := u.serve(u.initialise()...)
	a.run("make")
	has(t, a.run("./hello"), "hello")
	has(t, a.call("grep", args{"pattern": "extern int puts", "path": "/usr/include/stdio.h"}), "puts")

	u.installRust()
	out, code := u.toolports("doctor", "--allow-cmd", "cargo")
	has(t, out, "fails in the sandbox", "--toolchain")
	if code == 0 {
		t.Error("doctor passed a program that cannot work")
	}
	if out, code := u.toolports("doctor", "--toolchain", "rust"); code != 0 {
		t.Error(out)
	}
}

func TestFindingAToolchainRunsNothingOfTheProjects(t *testing.T) {
	t.Parallel()
	u := newUser(t, false)
	for _, d := range days {
		d.install(u)
	}
	mark := "#!/bin/sh\ntouch " + u.home + "/ran\n"
	planted := files{
		"go.mod": "module app\n\ngo 1.22\ntoolchain go1.99.0\n", "package.json": "{}", "Cargo.toml": "", "pom.xml": "", "a.c": "",
		"rust-toolchain.toml": "[toolchain]\npath = '" + u.root + "'\n", ".python-version": u.root + "\n",
		"sitecustomize.py": "open('" + u.home + "/ran', 'w')", "load.js": "require('fs').writeFileSync('" + u.home + "/ran', '')",
	}
	for name := range strings.FieldsSeq("go go1.99.0 node npm python3 cargo rustc java mvn cc make") {
		planted["bin/"+name] = mark
	}
	u.write(u.root, planted)
	u.write(u.home, files{"linked": "=> project/bin"})
	u.path = append([]string{"bin", u.root + "/bin", u.home + "/linked"}, u.path...)
	u.env = append(u.env, "PYTHONPATH="+u.root, "NODE_OPTIONS=--require ./load.js", "JAVA_HOME="+u.root)
	u.serve(u.initialise()...).call("list_dir", args{})
	u.sh("test ! -e ~/ran; go version; test -e ~/ran")
}

func TestPythonPackagesStayWhereTheyBelong(t *testing.T) {
	t.Parallel()
	u, registry := newUser(t, false), pythonRegistry(t)
	u.installPython()
	pythonProject(u, registry.path)
	flags := u.initialise()
	u.serve(flags...).run("pip install --user --break-system-packages greeting")
	a := u.serve(flags...)
	a.run("python3 -c __import__('greeting')")
	a.run("python3 -m venv --without-pip .venv")
	has(t, a.refused("exec", args{"command": "pip", "args": []string{"list"}}), `".venv" has no pip`)
}

func TestHarmlessSettingsArePassedOn(t *testing.T) {
	t.Parallel()
	u, registry := newUser(t, realRoot), npmRegistry(t)
	u.installGo()
	u.installRust()
	u.installNode()
	npmProject(u, registry.path)
	cargoProject(u, "")
	u.write(u.home, files{
		".config/go/env":             "CGO_ENABLED=0\n",
		".cargo/config.toml":         "[alias]\nget = 'fetch'\n[source.crates-io]\nreplace-with = 'mine'\n[source.mine]\ndirectory = 'crates'\n",
		"crates/greeting/Cargo.toml": "[package]\nname = 'greeting'\nversion = '1.0.0'\n", "crates/greeting/src/lib.rs": "",
		"crates/greeting/.cargo-checksum.json": `{"files": {}}`,
	})
	u.sh("printf '[dependencies]\\ngreeting = \"1\"\\n' >>Cargo.toml; mkdir ../other; cd ../other; npm install greeting")
	a := u.serve("--write", "--toolchain=go,rust,node")
	has(t, a.run("go env CGO_ENABLED"), "0\n0")
	a.run("cargo get")
	a.run("npm install --offline greeting")
}
