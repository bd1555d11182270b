package github

import (
	"regexp"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// verbs lists what may run. Left out is all that shows credentials, runs code,
// or reads or writes local files: auth, alias, config, extension, codespace,
// secret, clone, checkout, upload, download and the like.
var verbs = map[string]struct{ reads, writes string }{
	"issue":    {"list view status", "create edit comment close reopen lock unlock pin unpin transfer delete"},
	"pr":       {"list view status diff checks", "create edit comment review ready close reopen merge lock unlock update-branch"},
	"run":      {"list view", "rerun cancel delete"},
	"workflow": {"list view", "run enable disable"},
	"release":  {"list view", "create edit delete delete-asset"},
	"repo":     {"list view", "create edit rename archive unarchive delete"},
	"label":    {"list", "create edit delete"},
	"gist":     {"list view", "delete"},
	"cache":    {"list", "delete"},
	"ruleset":  {"list view", ""},
	"search":   {"issues prs repos commits code", ""},
}

// longFlags are known to name no file, program or host. A flag that a later gh
// adds is refused until it is listed.
var longFlags = strings.Fields(`
	add-assignee add-label add-project add-readme add-reviewer add-topic admin all app approve archived assignee attempt
	author auto base body branch cleanup-tag closed color comment comments commit created default-branch delete-branch
	description disable-auto draft event exclude-drafts exclude-pre-releases exit-status extension failed field filename
	files force fork generate-notes gitignore head help homepage include internal involves job jq json label language
	latest license limit log log-failed match match-head-commit mention mentions merge merged method milestone name
	name-only no-archived no-maintainer-edit notes notes-start-tag order owner paginate patch prerelease private project
	public raw raw-field ready reason rebase ref remove-assignee remove-label remove-milestone remove-project
	remove-reviewer remove-topic repo request-changes required review review-requested reviewer search secret silent slurp
	sort squash stars state status subject tag target template title topic undo updated user verbose verify-tag
	visibility workflow yaml yes header
	reviewed-by exclude commenter reactions interactions checks team-mentions no-assignee no-label no-milestone no-project locked
	merged-at author-date author-email author-name committer committer-date committer-email committer-name hash parent tree size
	followers forks good-first-issues help-wanted-issues include-forks include-prs number-topics key fail-fast duplicate-of
	edit-last create-if-none delete-last discussion-category fail-on-no-commits org parents succeed-on-no-caches include-content filter`)

// shortFlags leaves out -w (a browser), -e (an editor) and -T (a file). -F, which
// is a field or else a file, is judged apart.
const shortFlags = "aAbBcdfHijlLmnpqrRsStuvXy"

// textFlags take free text, which is joined to the flag so that gh cannot read it
// as a flag or an address of its own.
var textFlags = []string{"--body", "--title", "--notes", "--search", "--description", "--subject", "--homepage", "--target"}

var (
	looksShort = regexp.MustCompile(`^-[A-Za-z]`)
	looksLong  = regexp.MustCompile(`^--[A-Za-z0-9]`)
	address    = regexp.MustCompile(`^(?:[^\s=]*://([^/]*)|[^\s=/]*@([^\s:/]*):)`)
	readsEnv   = regexp.MustCompile(`\b(env|ENV)\b`)
)

func denied(format string, args ...any) error { return core.Errorf(core.ErrDenied, format, args...) }

// classify reports whether the command only reads, or refuses it.
func classify(args []string) (reads bool, _ error) {
	if len(args) == 0 {
		return false, core.Errorf(core.ErrInvalidInput, `args is empty; give gh's arguments, such as ["pr", "list"]`)
	}
	if args[0] == "api" {
		return isGet(args[1:]), nil
	}
	group, known := verbs[args[0]]
	switch {
	case !known:
		return false, denied("%q is not allowed; args must start with issue, pr, run, workflow, release, repo, label, gist, cache, ruleset, search or api", core.Clip(args[0], 50))
	case len(args) > 1 && slices.Contains(strings.Fields(group.reads), args[1]):
		return true, nil
	case len(args) > 1 && slices.Contains(strings.Fields(group.writes), args[1]):
		return false, nil
	}
	return false, denied("%s must be followed by one of: %s", args[0], strings.TrimSpace(group.reads+" "+group.writes))
}

// isGet reports whether api surely sends a GET. Fields make it a POST unless the method is named.
// A header could override the method, so only Accept and the API's version may be given.
func isGet(args []string) bool {
	named, fields := false, false
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		if !strings.HasPrefix(name, "-") || name == "--paginate" || name == "--slurp" || name == "--include" || name == "-i" || name == "--silent" {
			continue
		}
		if !joined && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch name {
		case "--method", "-X":
			if !strings.EqualFold(value, "GET") {
				return false
			}
			named = true
		case "--field", "-F", "--raw-field", "-f":
			fields = true
		case "--header", "-H":
			header, _, _ := strings.Cut(strings.ToLower(value), ":")
			if header != "accept" && header != "x-github-api-version" {
				return false
			}
		case "--jq", "-q", "--template", "-t":
		default:
			return false
		}
	}
	return (named || !fields) && !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(strings.ToLower(arg), "graphql") })
}

// check returns the arguments to run for a command that classify accepts.
//
// It does not know which flags take values. So it judges every argument as if it
// were a flag, and the one after a flag also as if it were that flag's value.
func check(given []string, host string) ([]string, error) {
	var args []string
	for i := 0; i < len(given); i++ {
		arg := given[i]
		if slices.Contains(textFlags, arg) && i+1 < len(given) {
			i++
			arg += "=" + given[i]
		}
		args = append(args, arg)
	}
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		var err error
		if looksShort.MatchString(arg) || looksLong.MatchString(arg) {
			err = checkFlag(args, name, value, host)
		} else {
			err = checkOperand(args, i, host)
		}
		if err != nil {
			return nil, err
		}
	}
	return args, nil
}

func checkFlag(args []string, name, value, host string) error {
	hasFields := args[0] == "api" || args[0] == "workflow"
	createsRepo := args[0] == "repo" && args[1] == "create" // its short flags clone, and read a folder
	switch {
	case name == "--field" || name == "-F" && hasFields:
		if strings.Contains(value, "=@") {
			return denied("a field cannot come from a file; use --raw-field for text that starts with @")
		}
	case name == "--jq" || name == "-q":
		if readsEnv.MatchString(value) {
			return denied("a jq expression cannot mention env, which holds the token")
		}
	case name == "--repo" || name == "-R" || name == "--template" && createsRepo:
		return checkRepo(value, host)
	case name == "--color" && args[0] == "pr":
		return denied("leave out --color; a diff is always plain text")
	case name == "--verbose" && args[0] == "api":
		return denied("api --verbose prints the request's headers")
	case len(name) == 2 && strings.Contains(shortFlags, name[1:]) && !createsRepo:
	case name[1] != '-' || !slices.Contains(longFlags, name[2:]):
		return denied("the flag %q is not allowed: gh may use no local file, browser or editor here. Write flags in their long form, and give text directly, as in --body TEXT", core.Clip(name, 50))
	}
	return nil
}

func checkOperand(args []string, i int, host string) error {
	arg := args[i]
	if m := address.FindStringSubmatch(arg); m != nil && (!strings.EqualFold(m[1]+m[2], host) && !strings.EqualFold(m[1], "api."+host) || strings.HasPrefix(strings.ToLower(arg), "http:")) {
		return otherHost(host)
	}
	switch {
	case i < 2:
	case args[0] == "release" && args[1] == "create" && i > 2:
		return denied("release create takes its tag, and then only --flag or --flag=value; files cannot be attached")
	case args[0] == "repo" && !strings.Contains(arg, " "), args[0] == "issue" && args[1] == "transfer":
		return checkRepo(arg, host)
	}
	return nil
}

// checkRepo holds [HOST/]OWNER/REPO, or an address, to the one host.
func checkRepo(repo, host string) error {
	if !strings.ContainsAny(repo, ":@") && strings.Count(repo, "/") < 2 {
		return nil
	}
	if !strings.HasPrefix(strings.TrimPrefix(strings.ToLower(repo), "https://"), host+"/") {
		return otherHost(host)
	}
	return nil
}

func otherHost(host string) error {
	return denied("only https://%s can be reached; if the address is mere text, join it to its flag, as in --body=TEXT", host)
}
