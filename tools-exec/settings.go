package exectools

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/gitdir"
	"example.com/toolports.git/tools-exec/internal/mask"
	"example.com/toolports.git/tools-exec/internal/npmrc"
	"example.com/toolports.git/tools-exec/internal/place"
)

// maxSettingsBytes is the longest .npmrc that is redacted. A longer one stays denied.
const maxSettingsBytes = 64 << 10

// redactable returns the policy that says which denied files may be redacted. A
// policy does not say why it denies a path, so only the default one is known to
// have no rule of the host's in it.
func redactable(opts *SandboxOptions) core.PathPolicy {
	if opts.Redact != nil {
		return place.AnySpelling(opts.Redact)
	}
	unchanged, _ := core.NewPathPolicy(core.PathRules{}) // no rule, so no bad one
	isDefault := reflect.DeepEqual(opts.Paths, core.DefaultPaths()) || reflect.DeepEqual(opts.Paths, unchanged)
	return core.PathPolicyFunc(func(string, core.Access) bool { return isDefault })
}

// redacted returns the masks with each denied .npmrc that may be redacted
// replaced by its settings. Denied whole, it would change what npm does: it
// may be what turns install scripts off.
func (s *Sandbox) redacted(masks []mask.Mask) ([]mask.Mask, error) {
	const maxFiles = 1000 // the nearest to the root come first
	masks, files := slices.Clone(masks), 0
	for i, m := range masks {
		if m.Kind != mask.Denied || path.Base(m.Path) != ".npmrc" || files == maxFiles || s.isHostPath(m.Path) || !s.redact.Allows(m.Path, core.ReadAccess) {
			continue
		}
		text, info, err := place.ReadFile(s.Root(), s.settingsSource(m.Path), maxSettingsBytes)
		if place.IsShortage(err) {
			return nil, core.Errorf(core.ErrUnavailable, "cannot read %q: %w", m.Path, errors.Unwrap(err))
		}
		if err != nil {
			continue
		}
		files++
		kept, withheld := npmrc.Redact(text)
		// What git stores, commands can read anyway, and any change would make the work tree dirty.
		if kept != text && !npmrc.HasCredential(text) && gitdir.Stores(s.Root(), text) {
			kept, withheld = text, nil
		}
		masks[i] = mask.Mask{Path: m.Path, Kind: mask.Redacted, Text: kept, Mode: info.Mode().Perm() | 0o400, Whole: kept == text, Withheld: withheld}
	}
	return masks, nil
}

// settingsSource returns where a link to a settings file leads, as in a monorepo, if
// that file may be read or redacted too. Otherwise it returns rel, which as a link stays denied.
func (s *Sandbox) settingsSource(rel string) string {
	target, _, err := place.Find(s.Root(), core.PathPolicyFunc(func(path string, access core.Access) bool {
		return s.paths.Allows(path, access) || filepath.Base(path) == ".npmrc" && s.redact.Allows(path, access)
	}), rel)
	if err != nil || s.isHostPath(target) {
		return rel
	}
	return target
}

// plainPrograms take no settings from a project. Any other program may, or may start one that does.
var plainPrograms = strings.Fields("basename cat cmp cp cut date diff dirname echo env false find git grep head id ln ls mkdir mv printf pwd rg rm sed seq sleep sort stat tail tee test touch tr true uname uniq wc yes")

// settingsReaders are the programs that read a denied file unasked, and go on
// without it in silence.
var settingsReaders = map[string][]string{
	".npmrc":  {"npm", "npx", "pnpm", "pnpx", "yarn", "bun", "bunx", "corepack", "deno"},
	".env":    {"bun", "bunx", "pipenv", "flask", "just", "dotenv", "docker-compose", "vite", "next", "foreman"},
	".pypirc": {"twine", "flit"},
	".netrc":  {"curl", "wget", "pip", "pip3", "uv"},
}

// settingsKind returns the key of settingsReaders for a file, or "".
func settingsKind(rel string) string {
	name := path.Base(rel)
	if strings.HasPrefix(name, ".env.") {
		return ".env"
	}
	if settingsReaders[name] == nil {
		return ""
	}
	return name
}

// maskNotes names the masked files that may have changed what a command did: the
// settings in its folder and above, and for git the tracked files that it could not
// read. A program that is known to read a file is told of each time. For any other,
// isNews lets a conversation hear of it once, so that it is not blamed for every failure.
func (s *Sandbox) maskNotes(cmd core.Command, masks []mask.Mask, isNews func(path string) bool) (notes []string) {
	program := strings.TrimSuffix(filepath.Base(cmd.Path), ".exe")
	words := []string{program}
	if isShell(program) {
		words = strings.Fields(strings.Join(cmd.Args, " "))
	}
	runs := func(programs ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(programs, word) })
	}
	var unread, unknown, changed []string
	for _, m := range masks {
		if m.Kind != mask.Denied && (m.Kind != mask.Redacted || m.Whole) {
			continue
		}
		changed = append(changed, m.Path)
		kind := settingsKind(m.Path)
		if kind == "" || !place.Within(cmd.Dir, filepath.Join(s.Root(), path.Dir(m.Path))) {
			continue
		}
		reads := runs(settingsReaders[kind]...)
		switch {
		case m.Kind == mask.Redacted && len(m.Withheld) == 0:
		case !reads && (slices.Contains(plainPrograms, program) || !isNews(m.Path)):
		case m.Kind == mask.Redacted:
			notes = append(notes, fmt.Sprintf("Sandbox: npm gets the settings of %q without: %s.", core.Clip(m.Path, 100), core.Clip(strings.Join(m.Withheld, ", "), 200)))
		case reads:
			unread = append(unread, m.Path)
		default:
			unknown = append(unknown, m.Path)
		}
	}
	if len(unread) > 0 {
		notes = append(notes, "Sandbox: the command ran without the settings in "+quoteSome(unread)+", which the path policy denies. "+liftPath)
	}
	if len(unknown) > 0 {
		notes = append(notes, "Sandbox: the path policy denies "+quoteSome(unknown)+", so any command that takes settings from there runs without them.")
	}
	const maxAsked = 100
	if runs("git") && len(changed) > 0 {
		if tracked := gitdir.Tracked(s.Root(), changed[:min(len(changed), maxAsked)]); len(tracked) > 0 {
			notes = append(notes, "Sandbox: git takes "+quoteSome(tracked)+" for changed, because the path policy denies it.")
		}
	}
	return notes
}

// npmEnv returns variables that give npm the redacted settings nearest to a
// command's folder, where they cannot be shown in the file's own place.
func (s *Sandbox) npmEnv(dir string, masks []mask.Mask) []string {
	if s.jail.Redacts() || !s.jail.Holds().Masks {
		return nil
	}
	var env []string
	for _, m := range masks { // each comes before those below it, which win
		if m.Kind == mask.Redacted && !m.Whole && place.Within(dir, filepath.Join(s.Root(), path.Dir(m.Path))) {
			env = npmrc.Variables(m.Text)
		}
	}
	return env
}
