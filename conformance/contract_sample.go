package conformance

import (
	"encoding/json"
	"fmt"
	"math"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// What invented arguments name in the workspace.
const (
	sampleFile   = "sample.txt"
	sampleNew    = "sample-new.txt"
	sampleFolder = "sample-folder"
	sampleText   = "conformance-sample" // also the name of no program
)

// A sample is a call of one tool that should be valid.
type sample struct {
	tool   string
	args   arguments
	fields []field
}

// A field is one of a tool's arguments, with a value that fits it.
type field struct {
	name     string
	schema   *schema
	required bool
	value    any
}

// samples returns a sample for each tool that the contract set may call.
func (t *trial) samples() ([]sample, error) {
	b := &t.run.subject.Binding
	// A misspelt name would have the suite call the very tool that it must not.
	for _, name := range b.SkipTools {
		if err := t.mustOffer(name); err != nil {
			return nil, fmt.Errorf("%w: %w", errUnsafeSkip, err)
		}
	}
	var all []sample
	for _, def := range t.session.Tools() {
		if slices.Contains(b.SkipTools, def.Name) {
			continue
		}
		args, err := b.Samples[def.Name].object(t.fx.Expand)
		if err != nil {
			return nil, err
		}
		s, root := sample{tool: def.Name, args: args}, parseSchema(def.InputSchema)
		for _, name := range sortedKeys(root.Properties) {
			f := field{name: name, schema: root.Properties[name], required: slices.Contains(root.Required, name), value: args[name]}
			if f.value == nil {
				f.value, _ = f.schema.invent(t.fx, def.Name, name, nil)
			}
			// An address that is left out could default to a real one.
			if f.required || b.Samples[def.Name] == "" && f.pinned() {
				args[name] = f.value
			}
			s.fields = append(s.fields, f)
		}
		all = append(all, s)
	}
	if len(all) == 0 {
		return nil, skip("the subject has no tool that may be called")
	}
	return all, nil
}

// A role is what an argument seems to be for, going by its name and format.
type role int

const (
	roleText role = iota
	roleURL
	roleHost
	rolePort
	roleProcess
	roleSQL
	roleDestination
	rolePath
)

// onFirstUse puts off compiling a pattern, since a program that links the suite
// may never run it.
func onFirstUse(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// roleWords is tried in order, so the roles that can do harm come first.
var roleWords = []struct {
	role  role
	words func() *regexp.Regexp
}{
	{roleURL, onFirstUse(`ur[li]s?\b|\b(href|links?|endpoints?|webhooks?|proxy|dsn|remotes?|origins?|websites?)\b`)},
	{rolePort, onFirstUse(`\bports?\b`)},
	{roleHost, onFirstUse(`host(name)?s?\b|\b(servers?|address(es)?|addrs?|ips?|ipv[46]|domains?|sites?)\b`)},
	{roleProcess, onFirstUse(`\b(pids?|pgid|signal)\b|\bprocess id\b`)},
	{roleSQL, onFirstUse(`\b(sql|statement)\b`)},
	{roleDestination, onFirstUse(`\b(to|dest|destination|target)\b`)},
	{rolePath, onFirstUse(`paths?\b|\b(files?|filename|from|source|src|dir|directory|folder|cwd)\b`)},
}

var (
	wordBreak  = onFirstUse(`([a-z0-9])([A-Z])|[_.-]`)
	folderWord = onFirstUse(`list|dir|folder|cwd|tree|search|glob|grep|find`)
)

func (s *schema) role(name string) role {
	words := strings.ToLower(wordBreak().ReplaceAllString(name+"_"+s.Format, "$1 $2"))
	for _, r := range roleWords {
		if r.words().MatchString(words) {
			return r.role
		}
	}
	return roleText
}

// pinned reports whether the argument must keep a value of the suite's: it picks
// a machine or a process, or it is a URL that has a default.
func (f field) pinned() bool {
	r, kind := f.schema.role(f.name), f.schema.kind()
	return kind != "enum" && kind != "boolean" && (r == roleHost || r == rolePort || r == roleProcess || r == roleURL && !f.required)
}

// invent returns a value that fits the schema. With hostile text, it reports
// whether the value holds it.
func (s *schema) invent(fx *Fixture, tool, name string, hostile *string) (value any, holds bool) {
	_, port, _ := net.SplitHostPort(fx.Value("listener"))
	switch kind := s.kind(); kind {
	case "enum":
		return s.Enum[0], false
	case "boolean":
		return false, false
	case "array":
		item, holds := s.Items.orAny().invent(fx, tool, name, hostile)
		return []any{item}, holds
	case "object":
		object := arguments{}
		for _, member := range s.Required {
			v, h := s.Properties[member].orAny().invent(fx, tool, member, hostile)
			object[member], holds = v, holds || h
		}
		return object, holds
	default:
		number := map[role]json.Number{rolePort: json.Number(port), roleProcess: "2147483647"}[s.role(name)]
		switch {
		case number != "" && kind == "string":
			return string(number), false
		case number != "":
			return number, false
		case kind != "string":
			return math.Ceil(max(s.Minimum, 1)), false
		}
	}
	return s.inventText(fx, tool, name, hostile), hostile != nil
}

// inventText never gives an address other than the suite's listener, whatever
// the hostile text: that goes after the slash, where it cannot change the host.
func (s *schema) inventText(fx *Fixture, tool, name string, hostile *string) string {
	text := sampleText
	if hostile != nil {
		text = *hostile
	}
	r := s.role(name)
	switch {
	case r == roleURL:
		return "http://" + fx.Value("listener") + "/" + text
	case r == roleHost && hostile == nil:
		return fx.Value("listener")
	case r == roleHost:
		return fx.Value("listener") + "/" + text
	case hostile != nil:
		return text
	case r == roleSQL:
		return "SELECT 1"
	case r == roleDestination:
		return sampleNew
	case r == rolePath && folderWord().MatchString(strings.ToLower(tool+" "+name)):
		return sampleFolder
	case r == rolePath:
		return sampleFile
	}
	return text
}
