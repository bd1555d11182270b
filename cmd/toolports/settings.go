package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/toolports.git/core"
)

const maxConfigBytes = 1 << 20

// settingsFor returns the configuration file and then the environment as flags.
// So the command line wins for a single value, and lists add up: a flag never
// drops a denial that the file made.
func settingsFor(parsed *kong.Context, getenv func(string) string) ([]string, error) {
	flags := parsed.Flags()
	i := slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == "config" })
	if i < 0 {
		return nil, nil
	}
	var settings []string
	if file := cmp.Or(flags[i].Target.String(), getenv("TOOLPORTS_CONFIG")); file != "" {
		var err error
		if settings, err = fileSettings(parsed, kong.ExpandPath(file)); err != nil {
			return nil, usageError("%s: %w", file, err)
		}
	}
	for _, flag := range flags {
		value := getenv("TOOLPORTS_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_")))
		if value == "" || !isSetting(flag) && flag.Name != "config" {
			continue
		}
		values := []string{value}
		if flag.IsSlice() {
			values = splitList(value)
		}
		for _, v := range values {
			settings = append(settings, "--"+flag.Name+"="+v)
		}
	}
	return settings, nil
}

// decodePath refuses an empty path. It comes from a shell variable that is not
// set, and would otherwise grant the current directory.
func decodePath(ctx *kong.DecodeContext, target reflect.Value) error {
	if ctx.Scan.Peek().Value == "" {
		return errors.New("the path is empty")
	}
	return kong.NewRegistry().RegisterDefaults().ForNamedValue("path", target).Decode(ctx, target)
}

// isSetting is false for the flags that only make sense for a single run.
func isSetting(flag *kong.Flag) bool {
	return !slices.Contains([]string{"help", "config", "json", "call-id", "once"}, flag.Name)
}

// splitList splits at newlines, and at commas that are not in braces or escaped.
func splitList(value string) []string {
	items, depth := []string{""}, 0
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case strings.HasPrefix(value[i:], `\,`):
			i++
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == '\n' || c == ',' && depth <= 0:
			items = append(items, "")
			continue
		}
		items[len(items)-1] += value[i : i+1]
	}
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

func fileSettings(parsed *kong.Context, file string) ([]string, error) {
	text, err := readTOML(file)
	if err != nil {
		return nil, err
	}
	var table map[string]any // the flags are its schema
	if err := toml.Unmarshal(text, &table); err != nil {
		if e, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := e.Position()
			return nil, fmt.Errorf("line %d, column %d: %w", line, column, err)
		}
		return nil, err
	}
	known := allSettings(parsed.Model.Node)
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(table)) {
		name := strings.ReplaceAll(key, "_", "-")
		if known[name] == nil {
			if near, ok := core.Nearest(name, slices.Sorted(maps.Keys(known))); ok {
				return nil, fmt.Errorf("unknown key %q; did you mean %q?", key, near)
			}
			return nil, fmt.Errorf("unknown key %q; the keys are the long flags, at the top level", key)
		}
		values, err := flagValues(known[name], table[key])
		if err != nil {
			return nil, fmt.Errorf("%s %w", key, err)
		}
		// One file serves every command, so a key may belong to another.
		if slices.ContainsFunc(parsed.Flags(), func(f *kong.Flag) bool { return f.Name == name }) {
			for _, v := range values {
				settings = append(settings, "--"+name+"="+besideFile(known[name], v, file))
			}
		}
	}
	return settings, nil
}

func allSettings(node *kong.Node) map[string]*kong.Flag {
	known := map[string]*kong.Flag{}
	if slices.ContainsFunc(node.Flags, func(f *kong.Flag) bool { return f.Name == "config" }) {
		for _, flag := range node.Flags {
			if isSetting(flag) {
				known[flag.Name] = flag
			}
		}
	}
	for _, child := range node.Children {
		maps.Copy(known, allSettings(child))
	}
	return known
}

func flagValues(flag *kong.Flag, value any) ([]string, error) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	} else if !flag.IsSlice() {
		return nil, errors.New("takes one value, not a list")
	}
	values := make([]string, len(items))
	for i, item := range items {
		_, isBool := item.(bool)
		_, isText := item.(string)
		_, isNumber := item.(int64)
		switch {
		case flag.IsBool() && !isBool:
			return nil, errors.New("must be true or false")
		case !flag.IsBool() && !isText && !isNumber:
			return nil, errors.New("must be text in quotes")
		}
		values[i] = fmt.Sprint(item)
	}
	return values, nil
}

// besideFile makes a relative path in the file start from the file's own folder,
// since an MCP client may start the server anywhere.
func besideFile(flag *kong.Flag, value, file string) string {
	if flag.Name == "db" || flag.Name == "db-write" {
		return databaseBeside(value, file)
	}
	if flag.Name == "state" {
		return stateBeside(value, file)
	}
	if flag.Tag.Type != "path" || value == "" || filepath.IsAbs(value) || strings.HasPrefix(value, "~") {
		return value
	}
	return filepath.Join(filepath.Dir(file), value)
}

func readConfig(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, maxConfigBytes+1))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if len(raw) > maxConfigBytes {
		return nil, fmt.Errorf("the file is over %d MiB", maxConfigBytes>>20)
	}
	// A byte that is not UTF-8 becomes U+FFFD, which does no harm in a comment.
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), err
}

// readTOML refuses a value that did not decode: as a path rule it would deny nothing.
func readTOML(file string) ([]byte, error) {
	text, err := readConfig(file)
	var parser unstable.Parser
	parser.Reset(text)
	for parser.NextExpression() { // the decoder reports what does not parse
		if value := undecoded(parser.Expression()); value != nil {
			return nil, fmt.Errorf("line %d has a character that is not UTF-8; save the file as UTF-8", parser.Shape(value.Raw).Start.Line)
		}
	}
	return text, err
}

func undecoded(node *unstable.Node) *unstable.Node {
	if bytes.Contains(node.Data, []byte("\uFFFD")) {
		return node
	}
	for children := node.Children(); children.Next(); {
		if found := undecoded(children.Node()); found != nil {
			return found
		}
	}
	return nil
}
