//go:build unix

package github_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/github"
)

const token = "made-up-token-0123"

const pullDiff = `diff --git a/.env b/.env
@@ -0,0 +1 @@
+hunter2
diff --git a/a.txt b/a.txt
@@ -0,0 +1 @@
+shown
diff --git a/x.key b/notes
rename from x.key
rename to notes
@@ -0,0 +1 @@
+hunter2
`

// A recorder stands where gh would run.
type recorder struct{ args []string }

func (r *recorder) Run(_ context.Context, c core.Command) (core.Exit, error) {
	r.args = c.Args
	return core.Exit{}, nil
}

func newClient(t *testing.T, dir string, opts github.Options) *github.Client {
	t.Helper()
	opts.Host = "hub.test"
	client, err := github.New(dir, opts)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func callOf(args ...string) core.Call {
	input, _ := json.Marshal(github.RunArgs{Args: args}) // strings always encode
	return core.Call{Tool: "github", Input: input}
}

func TestGuard(t *testing.T) {
	for verdict, commands := range map[string]string{
		"read": `pr list -L 5|pr view 12 --json title -q .title|pr diff https://hub.test/o/r/pull/1|pr checks 1 -R o/r|run view 1 --log-failed|
			search issues -- -- x|repo view hub.test/o/r|issue list --search -label:bug|search prs --reviewed-by me|
			api repos/o/r --paginate -q .name|api search/issues -X GET -f q=x -H Accept:text/plain`,
		"write": `pr merge 1 --squash|issue create --title --web --body https://other.test/x|api repos/o/r -F n=1 -f text=@me -f u=https://other.test|
			release create v1 --notes text --draft|workflow run ci -F a=b|api x -X DELETE|api x -X GET --method=POST|api graphql -X GET -f query=x|
			api x -H X-HTTP-Method-Override:DELETE|api x -q -X -f a=b`,
		"denied": `auth token|auth status -t|extension install x|alias set x y|config set pager x|co 1|browse|codespace ssh|secret set X|ssh-key add k|
			pr checkout 1|repo clone o/r|run download 1|release upload v1 .env|release create v1 .env|release create --draft .env|release create v1 -- .env|gist create .env|
			-R o/r pr list|pr -R o/r merge|pr|issue create -F .env|issue create -dF .env|issue create -F.env|issue create --body-file=.env|issue create --label --body -F .env --recover x|
			api x --input .env|api x -F k=@.env|api x --field=k=@.env|api x -F=k=@.env|workflow run ci -F k=@.env|pr view 1 --web|pr view 1 -w|issue comment 1 --editor|
			api x --jq env.GH_TOKEN|pr list --json title -q=$ENV|api x --verbose|pr diff 1 --color always|api x --hostname other.test|api https://other.test/x|api http://hub.test/x|
			api https://hub.test@other.test/|pr view https://other.test/o/r/pull/1|pr list -R other.test/o/r|pr list --repo=git@other.test:o/r|repo view other.test/o/r|
			repo create x --source .|repo create x -s .|issue transfer 1 other.test/o/r`,
	} {
		for command := range strings.SplitSeq(commands, "|") {
			for _, write := range []bool{false, true} {
				gh := &recorder{}
				tool := newClient(t, t.TempDir(), github.Options{Write: write, Repo: "o/r", Runner: gh, Program: "/bin/sh"}).Tools()[0]
				call := callOf(strings.Fields(command)...)
				_, err := tool.Execute(t.Context(), call)
				allowed := verdict == "read" || verdict == "write" && write
				if allowed != (gh.args != nil) || allowed != (err == nil) || !allowed && core.CodeOf(err) != core.ErrDenied {
					t.Errorf("%s, with write %v: ran %q, error %v", command, write, gh.args, err)
				}
				if e := tool.EffectsOf(t.Context(), call); allowed && (e.ReadOnly != (verdict == "read") || e.ParallelSafe != e.ReadOnly || e.Local || e.Trusted) {
					t.Errorf("%s has the effects %+v", command, e)
				}
			}
		}
	}
}

func TestNoNetworkAndNoProgram(t *testing.T) {
	tools := newClient(t, t.TempDir(), github.Options{Program: filepath.Join(t.TempDir(), "gh")}).Tools()
	for want, opts := range map[string]core.Options{"no network": {Policy: core.NoNetwork()}, "gh auth login": {}} {
		set, err := core.NewToolset(opts, tools)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := set.Call(t.Context(), callOf("pr", "list")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// scriptedHub returns the variables that send all of gh's requests to a Unix
// socket, and a function that returns the requests so far.
func scriptedHub(t *testing.T) (env []string, requests func() string) {
	dir, err := os.MkdirTemp("", "gh") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("unix", dir+"/s")
	if err == nil {
		err = os.WriteFile(dir+"/config.yml", []byte("version: \"1\"\nhttp_unix_socket: "+dir+"/s\n"), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var log strings.Builder
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short body fails the test below
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(&log, r.Method, r.Host+r.URL.Path, r.Header.Get("Authorization"), string(body))
		w.Header().Set("Content-Type", "application/json")
		text := string(body)
		switch {
		case strings.HasSuffix(r.URL.Path, "/pulls/8"):
			fmt.Fprint(w, pullDiff)
		case strings.HasSuffix(r.URL.Path, "/owner/project/pulls/9"):
			fmt.Fprint(w, "diff --git a/sub/private/plan b/sub/private/plan\n@@ -0,0 +1 @@\n+hunter2\n")
		case strings.Contains(text, "PullRequestByNumber") && strings.Contains(text, `"pr_number":9`):
			fmt.Fprint(w, `{"data":{"repository":{"pullRequest":{"number":9}}}}`)
		case strings.Contains(text, "PullRequestByNumber"):
			fmt.Fprint(w, `{"data":{"repository":{"pullRequest":{"number":8}}}}`)
		case strings.Contains(text, "__type"):
			fmt.Fprint(w, `{"data":{}}`)
		case strings.Contains(text, "IssueList"):
			fmt.Fprint(w, `{"data":{"repository":{"hasIssuesEnabled":true,"issues":{"totalCount":1,"nodes":[{"number":7,"title":"It leaks `+token+`"}]}}}}`)
		case strings.Contains(text, "createPullRequest"):
			fmt.Fprint(w, `{"data":{"createPullRequest":{"pullRequest":{"id":"P","url":"https://hub.test/owner/project/pull/8"}}}}`)
		case strings.Contains(text, "createIssue"):
			fmt.Fprint(w, `{"data":{"createIssue":{"issue":{"url":"https://hub.test/owner/project/issues/9"}}}}`)
		case strings.HasSuffix(r.URL.Path, "graphql"):
			fmt.Fprint(w, `{"data":{"repository":{"id":"R","name":"project","owner":{"login":"owner"},"hasIssuesEnabled":true,"defaultBranchRef":{"name":"main"}}}}`)
		default:
			http.Error(w, `{"message":"Not Found"}`, http.StatusNotFound)
		}
	})}}
	server.Start()
	t.Cleanup(server.Close)
	return []string{"HOME=" + dir, "GH_CONFIG_DIR=" + dir, "GH_TOKEN=" + token, "GITHUB_TOKEN=", "GITHUB_ENTERPRISE_TOKEN=", "GH_ENTERPRISE_TOKEN=" + token},
		func() string { mu.Lock(); defer mu.Unlock(); return log.String() }
}

func TestRealProgram(t *testing.T) {
	if _, err := exec.LookPath("gh"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	t.Setenv("GH_REPO", "")
	dir := t.TempDir()
	setup := exec.Command("sh", "-ec", `git init -q; git remote add origin git@hub.test:owner/project.git; git config core.fsmonitor "touch '$PWD/ran' #"`)
	setup.Dir, setup.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	env, requests := scriptedHub(t)
	tool := newClient(t, dir, github.Options{Write: true, Env: env}).Tools()[0]
	for _, c := range []struct {
		args       []string
		want, sent string
	}{
		{[]string{"issue", "list", "--json", "number,title"}, `"title":"It leaks [token]"`, `"owner":"owner","repo":"project"`},
		{[]string{"issue", "create", "--title", "--web", "--body", "$(id) @file"}, "issues/9", `"body":"$(id) @file"`},
		{[]string{"api", "repos/{owner}/{repo}/none"}, "not_found: ", "GET hub.test/api/v3/repos/owner/project/none token " + token},
		{[]string{"pr", "create", "--head", "topic", "--title", "t", "--body", "b"}, "pull/8", `"headRefName":"topic"`},
	} {
		if res, _ := tool.Execute(t.Context(), callOf(c.args...)); !strings.Contains(res.Text, c.want) || !strings.Contains(requests(), c.sent) {
			t.Errorf("%q gave %s\nafter:\n%s", c.args, res.Text, requests())
		}
	}
	if res, _ := tool.Execute(t.Context(), callOf("pr", "diff", "8")); res.Text != "diff --git a/a.txt b/a.txt\n@@ -0,0 +1 @@\n+shown\n[protected paths left out: 2]" {
		t.Errorf("pr diff gave %s", res.Text)
	}
	open := newClient(t, dir, github.Options{Env: env, Paths: core.PathPolicyFunc(func(string, core.Access) bool { return true })})
	if out, err := open.Run(t.Context(), github.RunArgs{Args: []string{"pr", "diff", "8"}}); err != nil || out.Text != pullDiff {
		t.Errorf("without the policy, pr diff gave %s, %v", out.Text, err)
	}
	if path, version, err := open.Program(t.Context()); err != nil || filepath.Base(path) != "gh" || !regexp.MustCompile(`^\d+\.\d+\S*$`).MatchString(version) {
		t.Errorf("the program is %q, version %q: %v", path, version, err)
	}

	// A subfolder has the repository around it, and a policy for paths of its own.
	if err := os.Mkdir(dir+"/sub", 0o700); err != nil {
		t.Fatal(err)
	}
	for deny, denied := range map[string]int{"private/plan": 1, "private/other": 0} {
		paths, _ := core.NewPathPolicy(core.PathRules{Deny: []string{deny}}) // the globs are valid
		out, err := newClient(t, dir+"/sub", github.Options{Env: env, Paths: paths}).Run(t.Context(), github.RunArgs{Args: []string{"pr", "diff", "9"}})
		if err != nil || out.Denied != denied || strings.Contains(out.Text, "hunter2") != (denied == 0) {
			t.Errorf("with %s denied, pr diff in a subfolder gave %v, %v", deny, out, err)
		}
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("gh ran git under the workspace's configuration")
	}
}

// A failingJob stands where gh would run. It prints its variables and a log, and fails.
type failingJob struct{}

func (failingJob) Run(_ context.Context, c core.Command) (core.Exit, error) {
	fmt.Fprintln(c.Stdout, c.Env, "a step of the job got HTTP 401")
	return core.Exit{Code: 1}, nil
}

func TestAForkBehavesAsInGH(t *testing.T) {
	t.Setenv("GH_REPO", "")
	t.Setenv("DO_NOT_TRACK", "1")
	const fork = "git init -q; git remote add origin git@hub.test:me/project.git; git remote add upstream https://hub.test/owner/project; "
	for script, want := range map[string]string{
		"": "owner/project", "git config remote.origin.gh-resolved base": "me/project", "git config remote.origin.gh-resolved third/project": "third/project",
	} {
		setup := exec.Command("sh", "-ec", fork+script)
		setup.Dir, setup.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
		if out, err := setup.CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
		out, err := newClient(t, setup.Dir, github.Options{Runner: failingJob{}, Program: "/bin/sh"}).Run(t.Context(), github.RunArgs{Args: []string{"run", "view", "1", "--log"}})
		if core.CodeOf(err) != core.ErrFailed || !strings.Contains(out.Text, "GH_REPO=hub.test/"+want+" ") || !strings.Contains(out.Text, "DO_NOT_TRACK=1") {
			t.Errorf("%s: %v, %v", script, out, err)
		}
	}
}
