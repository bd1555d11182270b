package workday

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	browsertools "example.com/toolports.git/tools-browser"
)

// newReader returns someone who has installed toolports, and has told git their name.
func newReader(t *testing.T) *user {
	u := newUser(t, false)
	u.addPath(filepath.Dir(binary))
	u.write(u.home, files{".gitconfig": "[user]\nname = Reader\nemail = reader@example.com\n"})
	return u
}

// inClone returns the reader in this repository, with the tests' own Go caches.
func (u *user) inClone() *user {
	builder := *u
	builder.root, _ = filepath.Abs("../..")
	builder.env = append(slices.Clone(u.env), "CGO_ENABLED=0", "GOPROXY=off")
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		builder.env = append(builder.env, name+"="+u.output("go", "env", name))
	}
	return &builder
}

// inContainer returns the words that start a program where no user namespace can be made.
func inContainer(t testing.TB) []string {
	return []string{program(t, "unshare"), "-Ur", "sh", "-c", `echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`, "sh"}
}

// The README goes on in the tutorial's project, whose build cache is then warm.
func TestTheTutorialAndTheREADME(t *testing.T) {
	t.Parallel()
	u := newReader(t)
	tutorial, readme := blocksOf(t, "docs/tutorial.md"), blocksOf(t, "README.md")
	if !strings.HasPrefix(tutorial[0].commands, readme[0].commands) {
		t.Errorf("the README installs in another way than the tutorial:\n%s", readme[0].commands)
	}
	u.inClone().follow(tutorial[:1])
	u.addPath(u.home + "/go/bin")
	has(t, u.sh("command -v toolports"), u.home)
	u.write(u.home, files{".config/go/env": "GOFLAGS=-vet=off\n"}) // vet doubles the time of a cold build
	u.follow(tutorial[1:])

	u.root = u.home + "/shop"
	u.follow(slices.DeleteFunc(readme[1:], func(b block) bool { return b.section != "" }))
}

// A scene sets the stage for one section of a page, and follows its blocks.
type scene func(u *user, blocks []block)

// followSections runs each section as a new reader, in the scene of its heading.
func followSections(t *testing.T, page string, scenes map[string]scene, otherwise scene) {
	sections := map[string][]block{}
	for _, b := range blocksOf(t, page) {
		sections[b.section] = append(sections[b.section], b)
	}
	for heading := range scenes {
		if sections[heading] == nil {
			t.Errorf("%s has no commands under %q", page, heading)
		}
	}
	for heading, blocks := range sections {
		play, special := scenes[heading]
		if !special {
			play = otherwise
		}
		t.Run(heading, func(t *testing.T) {
			t.Parallel()
			play(newReader(t), blocks)
		})
	}
}

func (u *user) startNodeProject() {
	u.installNode()
	npmProject(u, npmRegistry(u.t).path)
	u.write(u.root, files{"package.json": `{"name": "app", "scripts": {"test": "node --test"}, "dependencies": {"greeting": "1.0.0"}}`})
}

func TestTheRecipes(t *testing.T) {
	t.Parallel()
	followSections(t, "docs/recipes.md", map[string]scene{
		"Read-only review": func(u *user, blocks []block) {
			u.write(u.root, files{"price.go": "package shop\n", "customers/list.csv": "name\n"})
			u.sh("git init -q -b main; git add .; git commit -qm Start; git switch -qc discount")
			u.write(u.root, files{"price.go": "package shop\n\nconst Discount = 5\n", "customers/list.csv": canary})
			u.sh("git commit -qam Change")
			u.follow(blocks)
		},
		"A project with dependencies": func(u *user, blocks []block) {
			u.startNodeProject()
			u.follow(blocks)
		},
		"A container or CI": func(u *user, blocks []block) {
			u.startNodeProject()
			u.sh("npm install")
			u.follow(blocks, inContainer(u.t)...)
		},
		"Read-only SQL": func(u *user, blocks []block) {
			u.sh(`touch shop.db; toolports call --db shop=sqlite:shop.db --db-write shop db_exec \
				sql="CREATE TABLE orders AS SELECT column1 AS status FROM (VALUES ('open'), ('paid'), ('paid'))"`)
			u.follow(blocks)
		},
		"A web app with the browser": func(u *user, blocks []block) {
			_, err := browsertools.Find(exec.LookPath)
			needs(u.t, err)
			u.installPython()
			u.follow(blocks)
		},
		"Many tenants in Go": func(u *user, blocks []block) {
			program(u.t, "curl")
			u.inClone().follow(blocks)
		},
	}, (*user).followPlainly)
}

func (u *user) followPlainly(blocks []block) { u.follow(blocks) }

func TestTroubleshooting(t *testing.T) {
	t.Parallel()
	followSections(t, "docs/troubleshooting.md", map[string]scene{
		"There is no full sandbox": func(u *user, blocks []block) { u.follow(blocks, inContainer(u.t)...) },
		"A download fails": func(u *user, blocks []block) {
			program(u.t, "curl")
			u.follow(blocks)
		},
		"`http_get` cannot reach my own server": func(u *user, blocks []block) {
			// The tests have a network of their own, so the port is free.
			listener, err := net.Listen("tcp", "127.0.0.1:3000")
			must(u.t, err)
			server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.FileServerFS(os.DirFS(u.root))}}
			server.Start()
			defer server.Close()
			u.follow(blocks)
		},
	}, func(u *user, blocks []block) {
		u.write(u.home, files{"sdk/version.txt": "1.0\n"})
		u.write(u.root, files{".env": canary, "notes.txt": "", "testdata/server.pem": "a test's\n", "menu.txt": "\x8e\xf5\x8e\x69\n"})
		u.follow(blocks)
	})
}
