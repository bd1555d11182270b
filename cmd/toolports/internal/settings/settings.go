// Package settings reads the configuration file and the TOOLPORTS_ variables, and
// gives them as flags.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/pelletier/go-toml/v2"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
)

// For returns the configuration file and then the environment as flags.
// So the command line wins for a single value, and lists add up: a flag never
// drops a denial that the file made.
func For(parsed *kong.Context, getenv func(string) string) ([]string, error) {
	flags := parsed.Flags()
	i := slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == "config" })
	if i < 0 {
		return nil, nil
	}
	var settings []string
	if file := cmp.Or(flags[i].Target.String(), getenv("TOOLPORTS_CONFIG")); file != "" {
		var err error
		settings, err = fileSettings(parsed, kong.ExpandPath(file))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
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

// DecodePath refuses an empty path. It comes from a shell variable that is not
// set, and would otherwise grant the current directory.
func DecodePath(ctx *kong.DecodeContext, target reflect.Value) error {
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
		c := value[i]
		switch {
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
	text, err := ReadTOML(file)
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
	prefix, path := "", value
	switch {
	case flag.Name == "db" || flag.Name == "db-write":
		name, url, _ := strings.Cut(value, "=")
		prefix, path = name+"=sqlite:", kit.SQLitePath(url)
	case flag.Name == "state":
		path = kit.StatePath(value)
	case flag.Tag.Type != "path":
		return value
	}
	if path == "" || filepath.IsAbs(path) || strings.HasPrefix(path, "~") {
		return value
	}
	return prefix + filepath.Join(filepath.Dir(file), path)
}
