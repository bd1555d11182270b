// Package npmrc takes the credentials out of npm's settings.
package npmrc

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// plainKeys are the settings of npm and pnpm whose values say how to install and
// build, and cannot be credentials. Any setting that is true or false is plain too.
var plainKeys = strings.Fields(`
	access allow-git also arch audit-level before cache cafile ca child-concurrency cpu depth fetch-retries fetch-retry-factor
	fetch-retry-maxtimeout fetch-retry-mintimeout fetch-timeout git-checks hoist-pattern ignore-scripts include init-author-name
	init-license init-version install-strategy libc lockfile-dir lockfile-version loglevel logs-max maxsockets message
	min-release-age minimum-release-age modules-dir network-concurrency node-linker node-options node-version noproxy omit only os
	package-import-method platform prefix preid public-hoist-pattern replace-registry-host resolution-mode runtime save-prefix
	save-workspace-protocol scope script-shell store-dir tag tag-version-prefix target target_arch use-node-version
	virtual-store-dir workspace workspace-concurrency`)

var (
	lineBreak = regexp.MustCompile(`\r\n|\r|\n`)
	plainName = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)
	// An address may hold a user and a password, and some registries put a token in its path.
	addressKey = regexp.MustCompile(`^(@[\w.~-]+:)?registry$|^(https-)?proxy$|^disturl$`)
	tokenPart  = regexp.MustCompile(`[^/]*[A-Za-z0-9_]{16}[^/]*`)
	// A variable's name is no credential, and commands do not have the host's variables.
	variable   = regexp.MustCompile(`^\$\{\w+\??\}$`)
	credential = regexp.MustCompile(`(?i)_auth|password|token|secret|^otp$|^key$|://[^/\s]*@`)
)

// Redact returns the settings that are known to hold no credential, and the names
// of the others. If there are none, and no comments, the text is unchanged.
func Redact(text string) (kept string, withheld []string) {
	var lines []string
	changed := false
	for _, line := range lineBreak.Split(strings.TrimPrefix(text, "\ufeff"), -1) {
		key, value, whole := parse(line)
		if strings.HasPrefix(key, "[") { // what follows is in a section, and no setting of npm's
			changed = true
			break
		}
		shown, known := plainValue(key, value)
		changed = changed || !whole || key != "" && (!known || shown != value)
		if key != "" && (!known || shown != value) {
			withheld = append(withheld, nameOf(key, value))
		}
		if known {
			lines = append(lines, key+"="+shown+"\n")
		}
	}
	if !changed {
		return text, nil
	}
	slices.Sort(withheld)
	return strings.Join(lines, ""), slices.Compact(withheld)
}

// parse splits a line as npm does. It is whole unless it has a comment.
func parse(line string) (key, value string, whole bool) {
	key, value, assigned := strings.Cut(line, "=")
	if at := strings.IndexAny(key, ";#"); at >= 0 {
		key, _, _ = parse(key[:at])
		return key, "true", false
	}
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	if !assigned {
		return key, "true", true
	}
	if at := strings.IndexAny(value, ";#"); at >= 0 && !isQuoted(value) {
		return key, strings.TrimSpace(value[:at]), false
	}
	return key, value, key != ""
}

func isQuoted(value string) bool {
	return len(value) >= 2 && (value[0] == '"' || value[0] == '\'') && strings.IndexByte(value[1:], value[0]) == len(value)-2
}

// plainValue returns as much of a setting's value as may be shown, if any.
func plainValue(key, value string) (shown string, known bool) {
	bare := value
	if isQuoted(value) {
		bare = value[1 : len(value)-1]
	}
	switch {
	case key == "":
		return "", false
	case variable.MatchString(bare):
		return value, true
	case addressKey.MatchString(key):
		// Left out, a private registry would give way to the public one.
		if cleaned := PlainAddress(bare); cleaned != bare {
			return cleaned, true
		}
		return value, true
	case bare == "true" || bare == "false":
		return value, plainName.MatchString(key) && (strings.Contains(key, "-") || len(key) < 16) // a word alone may be a token
	}
	return value, slices.Contains(plainKeys, strings.TrimSuffix(key, "[]")) && !credential.MatchString(value)
}

// PlainAddress returns a URL without its user, its query and any part of its path that looks like a token.
func PlainAddress(text string) string {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return "https://withheld.invalid/"
	}
	return address.Scheme + "://" + address.Host + tokenPart.ReplaceAllString(address.EscapedPath(), "withheld")
}

// nameOf names a setting for a note. A line that is not one may be a credential itself.
func nameOf(key, value string) string {
	if strings.HasPrefix(key, "//") || strings.HasPrefix(key, "_") {
		return "credentials"
	}
	if value == "true" || len(key) > 40 || !plainName.MatchString(key) && !addressKey.MatchString(key) {
		return "other lines"
	}
	return key
}

// HasCredential reports whether any line, a comment included, looks like it sets one.
func HasCredential(text string) bool {
	return slices.ContainsFunc(lineBreak.Split(text, -1), func(line string) bool {
		key, value, _ := parse(strings.TrimLeft(line, "\ufeff;# \t"))
		if value == "true" || value == "false" || variable.MatchString(strings.Trim(value, `"'`)) {
			return false
		}
		return credential.MatchString(key) || credential.MatchString(value) || addressKey.MatchString(key) && PlainAddress(value) != value
	})
}

// Variables returns redacted settings as the environment variables that npm reads.
func Variables(text string) (env []string) {
	at := map[string]int{}
	for _, line := range lineBreak.Split(text, -1) {
		key, value, _ := parse(line)
		if isQuoted(value) {
			value = value[1 : len(value)-1]
		}
		if key == "" || strings.ContainsRune(key+value, 0) {
			continue
		}
		name, isList := strings.CutSuffix(key, "[]")
		if i, seen := at[name]; seen && isList {
			env[i] += "\n\n" + value // npm's separator for a list
		} else if seen {
			env[i] = "npm_config_" + name + "=" + value
		} else {
			at[name] = len(env)
			env = append(env, "npm_config_"+name+"="+value)
		}
	}
	return env
}
