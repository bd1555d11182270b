package kit

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

// readDirs are the folders outside the workspace that the file tools may read. Each has
// file tools of its own, confined to it, and a call goes to those that its path names.
type readDirs struct {
	site *site
	dirs []readDir
}

type readDir struct {
	// name is the absolute path by which the model knows it.
	name  string
	files *fstools.Files
}

func (s *site) openReadDirs() (*readDirs, error) {
	r := &readDirs{site: s}
	folders := slices.Clone(s.config.ReadDirs)
	if s.toolchains != nil {
		folders = append(folders, s.toolchains.Sources()...)
	}
	for _, folder := range folders {
		name, err := filepath.Abs(folder)
		if err != nil {
			return nil, err
		}
		target, links := core.FollowLinks(name)
		if slices.ContainsFunc(links, s.modelCanChange) {
			return nil, invalid("--read-dir %s: a link that the model could have made leads it to %s; if you mean that, name it", name, target)
		}
		if info, err := os.Stat(target); err != nil || !info.IsDir() || filepath.Dir(target) == target || within("/proc", target) {
			return nil, invalid("--read-dir %s is not a folder that can be granted", name)
		}
		if within(s.physical, target) { // the workspace's own policy holds there
			continue
		}
		files, err := s.filesIn(target, s.config.Index)
		if err != nil {
			return nil, err
		}
		s.closeLater(files)
		r.dirs = append(r.dirs, readDir{name, files}, readDir{target, files})
	}
	// The innermost folder answers, so that paths are as short as they can be.
	slices.SortStableFunc(r.dirs, func(a, b readDir) int { return len(b.name) - len(a.name) })
	return r, nil
}

func (s *site) modelCanChange(path string) bool {
	return within(s.physical, path) || slices.ContainsFunc(s.config.Commands.WriteDirs, func(dir string) bool { return within(realPath(dir), path) })
}

// filesIn opens a folder for reading, under the rules that deny. The workspace is left
// out of it, since its rules are written from its own root, and so are its worktrees.
func (s *site) filesIn(dir string, index *fstools.Index) (*fstools.Files, error) {
	hidden := slices.Concat(ownFiles(s.config), []string{s.physical, s.config.Root})
	for _, rule := range s.config.DenyPaths {
		if filepath.IsAbs(rule) {
			hidden = append(hidden, rule)
		}
	}
	if s.toolchains != nil {
		hidden = append(hidden, s.toolchains.Apply(s.baseOptions()).Hide...)
	}
	if slices.ContainsFunc(hidden, func(path string) bool { return within(realPath(path), dir) }) || inHomeSecret(dir) {
		return nil, invalid("--read-dir %s is in a folder that no tool may see", dir)
	}
	there := &site{config: s.config, root: dir, physical: dir, own: hidden}
	paths, err := there.policyOf(core.PathRules{Deny: s.config.DenyPaths}, nil)
	if err != nil {
		return nil, err
	}
	return fstools.New(dir, fstools.Options{Paths: paths, Decoders: s.decoders, Index: index})
}

// routing returns a reading tool that also serves the other folders.
func (r *readDirs) routing(def core.ToolDefinition) core.ToolDefinition {
	config := r.site.config
	if !slices.Contains([]string{readFile, "list_dir", "glob", "grep"}, def.Name) || len(r.dirs) == 0 && !config.Commands.runsCode() {
		return def
	}
	routed := def
	if def.Name == readFile {
		routed.Description += r.describe()
	}
	routed.Execute = func(ctx context.Context, call core.Call) (core.Result, error) {
		var args map[string]json.RawMessage
		_ = json.Unmarshal(call.Input, &args) // the workspace's tool says what is wrong
		key, path := pathArgument(def.Name, args)
		dir, release := r.find(path)
		if dir.files == nil {
			return def.Execute(ctx, call)
		}
		defer release()
		rel, _ := filepath.Rel(dir.name, path)             // it lies within
		args[key], _ = json.Marshal(filepath.ToSlash(rel)) // strings always encode
		call.Input, _ = json.Marshal(args)                 // and so does what was decoded
		tools := dir.files.Tools()
		res, err := tools[slices.IndexFunc(tools, func(t core.ToolDefinition) bool { return t.Name == def.Name })].Execute(ctx, call)
		if err != nil {
			return core.Result{}, core.Errorf(core.CodeOf(err), "in %s/: %s", dir.name, strings.ReplaceAll(message(err), "the workspace", "that folder"))
		}
		if res.Text != "" {
			res.Text = fmt.Sprintf("[outside the workspace: paths start from %s/]\n%s", dir.name, res.Text)
		}
		return res, nil
	}
	return routed
}

func (r *readDirs) describe() string {
	var what []string
	for _, dir := range r.site.config.ReadDirs {
		what = append(what, realPath(dir))
	}
	if r.site.toolchains != nil {
		what = append(what, "libraries' source")
	}
	if r.site.config.Commands.runsCode() {
		what = append(what, "the commands' temporary files")
	}
	return " By absolute path, this and the search tools also read " + core.Clip(strings.Join(what, ", "), 300) + "."
}

// pathArgument returns the argument that says where a call reads, and its value.
func pathArgument(tool string, args map[string]json.RawMessage) (key, path string) {
	if tool == "glob" && json.Unmarshal(args["pattern"], &path) == nil && filepath.IsAbs(path) {
		return "pattern", filepath.Clean(path)
	}
	path = ""
	_ = json.Unmarshal(args["path"], &path) // with none it is the workspace
	return "path", filepath.Clean(path)
}

// find returns the folder that holds a path, or the zero value if the workspace's tools should answer.
func (r *readDirs) find(path string) (_ readDir, release func()) {
	s := r.site
	if !filepath.IsAbs(path) || within(s.root, path) || within(s.physical, path) {
		return readDir{}, nil
	}
	for _, dir := range r.dirs {
		if within(dir.name, path) {
			return dir, func() {}
		}
	}
	if s.sandbox == nil {
		return readDir{}, nil
	}
	// These are opened for each call, since a cleaner may remove them and a command make them again.
	for name, onHost := range s.sandbox.TempDirs() {
		rel, err := filepath.Rel(name, path)
		if err != nil || !filepath.IsLocal(rel) {
			continue
		}
		files, err := s.filesIn(onHost, nil)
		if err != nil {
			continue
		}
		// Any other name in /tmp means the host's, which is outside the workspace.
		if name == onHost || hasEntry(onHost, rel) {
			return readDir{name, files}, func() { files.Close() }
		}
		files.Close()
	}
	return readDir{}, nil
}

// hasEntry reports whether a folder has the first name of a path, other than as the empty
// mount point of something else.
func hasEntry(dir, rel string) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	first, _, _ := strings.Cut(filepath.ToSlash(rel), "/")
	if strings.ContainsAny(first, "*?[{") {
		return true
	}
	info, err := root.Lstat(first)
	if err != nil || !info.IsDir() {
		return err == nil
	}
	folder, err := root.Open(first + "/.")
	if err != nil {
		return false
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(1)
	return len(names) > 0
}
