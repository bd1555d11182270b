// Package github gives an agent GitHub's gh program, with an argument array.
//
//	hub, err := github.New(dir, github.Options{})
//	tools := hub.Tools()
//
// Views, lists, searches, diffs, checks and a GET through api are reads. Everything
// else is a write and needs [Options.Write]. Every call reaches the network,
// so [core.NoNetwork] refuses it, and every result counts as untrusted.
//
// Commands and flags come from fixed lists, which leave out whatever shows the
// token, runs code, uses a local file or names another host. gh runs in an empty
// repository, so it never starts git under the workspace's configuration. It is told
// the repository, but not the current branch: name a pull request by its number
// or branch, and give pr create a --head that is already pushed.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/layout"
	"example.com/toolports.git/tools-git/internal/program"
	"example.com/toolports.git/tools-git/internal/session"
	"example.com/toolports.git/tools-git/internal/spelling"
)

// maxArgumentBytes is for all arguments together. GitHub takes 65,536 characters in a body.
const maxArgumentBytes = 120 << 10

// Options configures a [Client]. The zero value only reads.
type Options struct {
	// Write grants the commands that change something on GitHub.
	Write bool
	// Paths says which files pr diff may show, by their paths in the repository
	// and, if the workspace is a subfolder of that, in the workspace too. The default
	// is [core.DefaultPaths].
	Paths core.PathPolicy
	// Host is the one host to use. The default is GH_HOST, or else github.com.
	Host string
	// Repo is the OWNER/REPO for commands that name none. The default is GH_REPO,
	// or else the one that gh would choose among the workspace's remotes on Host.
	Repo string
	// Env adds NAME=value pairs, such as GH_TOKEN. Of the host's variables gh gets
	// only those for its login, its config folder, proxies and certificates.
	Env []string
	// Writable names the folders outside the workspace that the model can change. Neither
	// gh nor its settings are taken from them, or from the workspace.
	Writable []string
	// Runner runs gh, which needs the network and the user's login. The default is
	// a [core.PlainRunner].
	Runner core.Runner
	// Program is gh's absolute path. The default is the first gh on the PATH that
	// is outside the workspace.
	Program string
	// Timeout bounds each call. The default is one minute.
	Timeout time.Duration
}

// A Client runs gh for one workspace. It is safe for concurrent use.
type Client struct {
	opts   Options
	root   string
	folder *core.Root
}

// RunArgs are the arguments of the github tool.
type RunArgs struct {
	Args []string `json:"args" desc:"Such as [\"pr\",\"view\",\"12\",\"--json\",\"title,body\"]"`
}

// An Output is what gh printed, and how it ended.
type Output struct {
	Text string    `json:"text"`
	Exit core.Exit `json:"exit"`
	// Truncated says that Text has lost its middle, to fit [core.OutputLimit].
	Truncated bool `json:"truncated,omitempty"`
	// Denied counts the files that the path policy left out of a diff.
	Denied int `json:"denied,omitempty"`

	complaints string
}

// String returns the output as the github tool shows it.
func (o *Output) String() string {
	text := strings.TrimRight(o.Text, "\n")
	if o.Denied > 0 {
		text = strings.TrimPrefix(text+"\n[protected paths left out: "+strconv.Itoa(o.Denied)+"]", "\n")
	}
	if o.Truncated {
		text += "\n[ask for less, with --limit, --json, --jq or --name-only]"
	}
	return cmp.Or(text, "[no output]")
}

// New returns a client for the workspace at dir. It starts no process.
func New(dir string, opts Options) (*Client, error) {
	abs, _ := filepath.Abs(dir) // without a working directory, the folder is not found
	root := layout.Resolve("", abs)
	folder, err := core.NewRoot(root)
	if dir == "" || err != nil || opts.Timeout < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "the workspace must be an existing folder, and Timeout cannot be negative")
	}
	opts.Host, opts.Repo = strings.ToLower(cmp.Or(opts.Host, os.Getenv("GH_HOST"), "github.com")), cmp.Or(opts.Repo, os.Getenv("GH_REPO"))
	opts.Timeout, opts.Env = cmp.Or(opts.Timeout, time.Minute), slices.Clone(opts.Env)
	if opts.Paths == nil {
		opts.Paths = core.DefaultPaths()
	}
	if opts.Runner == nil {
		opts.Runner = core.PlainRunner{}
	}
	opts.Paths, opts.Writable = spelling.Any(opts.Paths), slices.Clone(opts.Writable)
	return &Client{opts: opts, root: root, folder: folder}, nil
}

// Program returns the path and version of the gh in use, or an error that says
// how to get it.
func (c *Client) Program(ctx context.Context) (path, version string, err error) {
	if path, err = c.find(); err != nil {
		return "", "", err
	}
	ctx, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	out, err := c.run(ctx, []string{"--version"}, "")
	if err != nil {
		return "", "", err
	}
	if _, err := fmt.Sscanf(out.Text, "gh version %s", &version); err != nil {
		return "", "", core.Errorf(core.ErrUnavailable, "the program is not GitHub's gh, or does not run")
	}
	return path, version, nil
}

func (c *Client) find() (string, error) {
	if path := program.Find(cmp.Or(c.opts.Program, "gh"), c.untrusted()); path != "" {
		return path, nil
	}
	return "", core.Errorf(core.ErrUnavailable, "gh is not installed; the user can get it from https://cli.github.com and then run gh auth login")
}

// Tools returns the github tool.
func (c *Client) Tools() []core.ToolDefinition {
	read := core.Effects{ReadOnly: true, ParallelSafe: true, ReplaySafe: true}
	spec := core.Spec[RunArgs]{
		Name:        "github",
		Description: "Run GitHub's gh to list, view or search issues, pull requests (also diff and checks), runs, releases and repositories, or to GET from api.",
		Effects:     read,
		Run:         core.Presenting(c.Run),
		EffectsOf: func(args RunArgs) core.Effects {
			if reads, _ := classify(args.Args); reads || !c.opts.Write {
				return read.On("host", c.opts.Host)
			}
			return core.Effects{}.On("host", c.opts.Host)
		},
	}
	if c.opts.Write {
		spec.Description += " It can also create, edit, comment, merge and change through api; pr create needs --head, a pushed branch."
		spec.Effects, spec.Destructive = core.Effects{}, true
	}
	spec.Description += " Name a pull request by number or branch. No local files."
	return c.folder.Mark([]core.ToolDefinition{core.NewTool(spec)})
}

// Run runs one gh command. If gh fails, or is stopped after it has printed
// something, the output comes with the error.
func (c *Client) Run(ctx context.Context, args RunArgs) (*Output, error) {
	reads, err := classify(args.Args)
	switch {
	case err != nil:
		return nil, err
	case len(strings.Join(args.Args, " ")) > maxArgumentBytes:
		return nil, core.Errorf(core.ErrTooLarge, "the arguments may have %d KiB in all", maxArgumentBytes>>10)
	case !reads && !c.opts.Write:
		return nil, denied("that can change something on GitHub, which the user can grant with --write (Write in Go); only views, lists, searches, diffs, checks and GETs are allowed")
	}
	checked, err := check(args.Args, c.opts.Host)
	if err = cmp.Or(err, c.folder.Check()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	out, err := c.run(ctx, checked, c.repo(ctx))
	switch {
	case !reads && (core.CodeOf(err) == core.ErrTimeout || core.CodeOf(err) == core.ErrCanceled):
		err = core.Errorf(core.CodeOf(err), "gh was stopped, and GitHub may have made the change; check before trying again")
	case err == nil:
		err = failure(checked, out)
	}
	return out, err
}

var (
	tokenVariables = []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	otherVariables = strings.Fields(`HOME USERPROFILE APPDATA LOCALAPPDATA XDG_CONFIG_HOME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS
		GH_CONFIG_DIR DO_NOT_TRACK GH_TELEMETRY HTTPS_PROXY https_proxy NO_PROXY no_proxy SSL_CERT_FILE SSL_CERT_DIR`)
	tokenShape = regexp.MustCompile(`\b(gh[opsur]_|github_pat_)\w{20,}`)
)

func (c *Client) run(ctx context.Context, args []string, repo string) (*Output, error) {
	path, err := c.find()
	if err != nil {
		return nil, err
	}
	dir, err := c.exposed().MkdirTemp("toolports-gh-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is only a temporary folder
	if err := c.makeStandIn(filepath.Join(dir, ".git"), repo); err != nil {
		return nil, &core.Error{Code: core.ErrUnavailable, Message: "gh's temporary folder cannot be made", Cause: err}
	}
	env := slices.Concat(program.Inherit(tokenVariables...), program.Inherit(otherVariables...), c.opts.Env, []string{
		"PATH=" + program.SearchPath(c.untrusted()), "TMPDIR=" + dir, "GIT_DIR=" + filepath.Join(dir, ".git"), "GIT_ALLOW_PROTOCOL=none",
		// The user's git config could be the model's work, and git needs none of it here.
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + filepath.Join(dir, "none"), "TEMP=" + dir, "TMP=" + dir,
		"GH_HOST=" + c.opts.Host, "GH_REPO=" + repo, "GH_PAGER=cat", "NO_COLOR=1",
		"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_NO_EXTENSION_UPDATE_NOTIFIER=1",
	})
	if err := c.checkSettings(env); err != nil {
		return nil, err
	}
	const errorRoom = 300
	printed := core.NewHeadTail(core.OutputLimit(ctx) - errorRoom)
	complaints := core.NewHeadTail(8 << 10)
	cmd := core.Command{Path: path, Args: args, Dir: dir, Env: env, Stdout: printed, Stderr: complaints}
	out := &Output{}
	if args[0] == "pr" && args[1] == "diff" {
		out.Exit, out.Denied, err = c.runDiff(ctx, cmd)
	} else {
		out.Exit, err = c.opts.Runner.Run(ctx, cmd)
	}
	out.complaints = complaints.String()
	fmt.Fprint(printed, out.complaints)
	if err != nil && printed.Len() == 0 {
		return nil, err
	}
	text := tokenShape.ReplaceAllString(printed.String(), "[token]")
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); value != "" && slices.Contains(tokenVariables, name) {
			text = strings.ReplaceAll(text, value, "[token]")
		}
	}
	out.Text, out.Truncated = text, printed.Len() > int64(core.OutputLimit(ctx)-errorRoom)
	return out, err
}

// noBranch is the current branch of the stand-in.
const noBranch = "toolports-no-branch"

// makeStandIn makes an empty repository, since some commands insist on one.
func (c *Client) makeStandIn(dir, repo string) error {
	config := ""
	if names := strings.Split(repo, "/"); len(names) > 1 {
		config = "[remote \"origin\"]\nurl = " + strconv.Quote("https://"+c.opts.Host+"/"+strings.Join(names[len(names)-2:], "/")) + "\n"
	}
	return errors.Join(
		os.MkdirAll(filepath.Join(dir, "objects"), 0o700), os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/"+noBranch+"\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600),
	)
}

var remote = regexp.MustCompile(`^(?:[a-z+]+://)?(?:[^@/]*@)?([^/:]+)(?::\d+/|[:/])([\w.-]+/[\w.-]+?)(?:\.git)?/?$`)

// top returns the work tree that holds the workspace, or else the workspace.
func (c *Client) top() string { return cmp.Or(layout.Top(c.root), c.root) }

// repo returns the default repository, or "" if there is none.
func (c *Client) repo(ctx context.Context) string {
	if c.opts.Repo != "" {
		return c.opts.Repo
	}
	git := &session.Launcher{Top: c.top(), Exposed: c.exposed()}
	defer git.Close()
	s, err := git.Open(ctx, core.ReadAccess)
	if err != nil {
		return ""
	}
	defer s.Close()
	// As gh does: the one that gh repo set-default has marked, or else by the remote's name.
	names := s.RemoteNames()
	rank := func(name string) int {
		if s.RemoteSetting(name, "gh-resolved") != "" {
			return 4
		}
		return slices.Index([]string{"origin", "github", "upstream"}, name) + 1
	}
	slices.SortStableFunc(names, func(a, b string) int { return rank(b) - rank(a) })
	for _, name := range names {
		m := remote.FindStringSubmatch(s.RemoteSetting(name, "url"))
		if m == nil || !strings.EqualFold(m[1], c.opts.Host) {
			continue
		}
		if chosen := s.RemoteSetting(name, "gh-resolved"); ownerAndRepo.MatchString(chosen) {
			return c.opts.Host + "/" + chosen
		}
		return c.opts.Host + "/" + m[2]
	}
	return ""
}

var ownerAndRepo = regexp.MustCompile(`^[\w.-]+/[\w.-]+$`)

func failure(args []string, out *Output) error {
	const needsLogin, checksPending = 4, 8
	prints := func(text string) bool { return strings.Contains(out.Text, text) }
	// What gh prints may be a log or a comment. Only its complaints are about this call.
	says := func(text string) bool { return strings.Contains(out.complaints, text) }
	code := out.Exit.Code
	switch {
	case code == 0:
		return nil
	case args[0] == "pr" && args[1] == "checks" && (code == checksPending || prints("\tfail\t") || prints("\tpending\t")):
		return nil // the checks' state is the answer
	case code == needsLogin || says("HTTP 401"):
		return core.Errorf(core.ErrUnavailable, "gh is not logged in; the user must run gh auth login, or set GH_TOKEN")
	case says("rate limit"):
		return core.Errorf(core.ErrRateLimited, "GitHub's rate limit is used up; try again later")
	case says("HTTP 404") || says("Could not resolve to"):
		return core.Errorf(core.ErrNotFound, "GitHub has no such thing, or this login cannot see it")
	case says(noBranch) || says("no git remotes") || says("current branch"):
		return core.Errorf(core.ErrInvalidInput, "gh does not see the work tree; give --repo OWNER/REPO, a pull request's number or branch, and --head to create one")
	}
	return core.Errorf(core.ErrFailed, "gh exited with code %d", out.Exit.Code)
}
