package session

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/toolports.git/core"
)

// A setting's key has its section and name in lower case, as git lists them.
type setting struct{ key, value string }

// settings are in git's order: the last one wins.
type settings []setting

// parseSettings reads the output of git config --list -z.
func parseSettings(list string) (all settings) {
	for entry := range strings.SplitSeq(list, "\x00") {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		if strings.Contains(key, ".") {
			all = append(all, setting{key, value})
		}
	}
	return all
}

func (all settings) get(key string) string {
	for _, s := range slices.Backward(all) {
		if s.key == key {
			return s.value
		}
	}
	return ""
}

func (all settings) enabled(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(all.get(key)))
}

func (all settings) only(keys *regexp.Regexp) settings {
	return slices.DeleteFunc(slices.Clone(all), func(s setting) bool { return !keys.MatchString(s.key) })
}

var (
	valueEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	nameEscaper  = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// String returns the settings as a config file.
func (all settings) String() string {
	var file strings.Builder
	for _, s := range all {
		first, last := strings.Index(s.key, "."), strings.LastIndex(s.key, ".")
		section := s.key[:first]
		if first < last {
			section += ` "` + nameEscaper.Replace(s.key[first+1:last]) + `"`
		}
		fmt.Fprintf(&file, "[%s]\n%s = \"%s\"\n", section, s.key[last+1:], valueEscaper.Replace(s.value))
	}
	return file.String()
}

// keyList compiles a list on its first use, so that a process that runs no git does not pay.
func keyList(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// These lists are the guard: a setting that none of them matches never reaches
// git, whatever a later version of git may make it do.
var (
	// formatKeys say how the repository is stored.
	formatKeys = keyList(`^(core\.repositoryformatversion|extensions\.(objectformat|refstorage))$`)
	// harmlessExtensions change nothing for our commands once they are left out.
	harmlessExtensions = keyList(`^extensions\.(noop|noop-v1|partialclone|preciousobjects|worktreeconfig|relativeworktrees|submodulepathconfig)$`)
	// dataKeys name neither a program nor a file.
	dataKeys = keyList(`^(` +
		`core\.(filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol|safecrlf|trustctime|checkstat|longpaths|sharedrepository|logallrefupdates|sparsecheckout|sparsecheckoutcone)` +
		`|index\.sparse|(user|author|committer)\.(name|email))$`)
	// upstreamKeys say which branch follows which.
	upstreamKeys = keyList(`^(branch\..+\.(remote|merge)|remote\..+\.fetch)$`)
	// sparseKeys are those of dataKeys that a new worktree takes from the current one.
	sparseKeys = keyList(`^(core\.sparsecheckout(cone)?|index\.sparse)$`)
	// urlKeys are shown only to git config, for the user's conditional includes.
	urlKeys = keyList(`^remote\..+\.url$`)
	// promisorKeys mark a partial clone, and are never shown to git.
	promisorKeys = keyList(`^(remote\..+\.promisor|extensions\.partialclone)$`)
	// signingKeys and filterKeys are taken from the user alone, if the host opts in.
	signingKeys = keyList(`^(gpg\..+|user\.signingkey)$`)
	filterKeys  = keyList(`^filter\..+\.(clean|smudge|process)$`)
)

// The values are a guard too, since a later git may give one a new meaning: from
// 2.54, extensions.refStorage can name another repository's folder.
var (
	formatValues = map[string][]string{
		"core.repositoryformatversion": {"0", "1"},
		"extensions.objectformat":      {"sha1", "sha256"},
		"extensions.refstorage":        {"files", "reftable"},
	}
	// A plainWord, such as "true", "crlf" or "0660", cannot be a path or an address.
	plainWord = keyList(`^[\w+-]*$`)
	// A refPattern is a remote's name, a ref or a refspec.
	refPattern = keyList(`^[+^]?[^\x00-\x20\x7f:\\/][^\x00-\x20\x7f:\\]*(:refs/[^\x00-\x20\x7f:\\]+)?$`)
)

// checkValues refuses a setting of formatKeys or dataKeys with a value of another kind.
func checkValues(copied settings) error {
	for _, s := range copied {
		known := plainWord().MatchString(s.value)
		if values, isFormat := formatValues[s.key]; isFormat {
			known = slices.Contains(values, s.value)
		}
		// Git only ever writes a name or an address into a commit, cleaned of line breaks.
		isText := strings.HasSuffix(s.key, ".name") || strings.HasSuffix(s.key, ".email")
		if !known && !isText {
			return core.Errorf(core.ErrUnavailable, "git's setting %s has a value that these tools do not support", s.key)
		}
	}
	return nil
}

// upstreams leaves out those that name an address or a path. Nothing is fetched, so
// there would be no ref to compare the branch with.
func upstreams(all settings) settings {
	return slices.DeleteFunc(all.only(upstreamKeys()), func(s setting) bool {
		return !refPattern().MatchString(s.value) || strings.Contains(s.value, "..")
	})
}

// fixed turns off what git does unasked.
var fixed = settings{
	{"gc.auto", "0"}, {"maintenance.auto", "false"}, {"protocol.allow", "never"},
	{"core.fsmonitor", "false"}, {"core.bigfilethreshold", "32m"}, {"core.protecthfs", "true"},
	{"diff.ignoresubmodules", "dirty"}, {"user.useconfigonly", "true"}, {"advice.graftfiledeprecated", "false"},
}

func checkExtensions(local settings) error {
	for _, s := range local {
		if strings.HasPrefix(s.key, "extensions.") && !formatKeys().MatchString(s.key) && !harmlessExtensions().MatchString(s.key) {
			return core.Errorf(core.ErrUnavailable, "the repository needs %q, which these tools do not support", core.Clip(s.key, 100))
		}
	}
	return nil
}

// filterSettings defines the named filters as the user does, and makes a failure
// of one an error. It also returns the names that have a definition.
func filterSettings(user settings, names []string) (all settings, defined []string) {
	for _, s := range user.only(filterKeys()) {
		if name := s.key[len("filter."):strings.LastIndex(s.key, ".")]; slices.Contains(names, name) {
			all, defined = append(all, s, setting{"filter." + name + ".required", "true"}), append(defined, name)
		}
	}
	return all, defined
}
