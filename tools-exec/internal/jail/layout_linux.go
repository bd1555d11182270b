package jail

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/helper"
	"example.com/toolports.git/tools-exec/internal/place"
)

var (
	systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/nix/store"}
	devices       = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
)

// settings is the system folder that holds files for root alone. Tests use their own.
var settings = "/etc"

// A layout is what every command of a jail sees.
type layout struct {
	readable, writable []string
	// links are those on the way to a granted path, with their targets.
	links map[string]string
	// public, if not nil, lists the parts of settings that everyone may read.
	public []string
}

func newLayout(j *Jail) (*layout, error) {
	l := &layout{readable: j.Readable(), writable: j.Writable(), links: map[string]string{}}
	for _, path := range slices.Concat(systemFolders, j.Read, j.Write) {
		l.addLinks(path)
	}
	if j.Network {
		l.grant("/etc/resolv.conf") // often a link into /run
	}
	if j.user.isRoot() && j.level > None {
		var closed []string
		err := filepath.WalkDir(settings, func(path string, _ fs.DirEntry, err error) error {
			if place.IsShortage(err) {
				return err
			}
			if err != nil { // what cannot be listed may hold anything
				closed = append(closed, path)
				return nil //nolint:nilerr // it is dealt with
			}
			if info, err := os.Lstat(path); err != nil || !openToAll(info) {
				closed = append(closed, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		l.public = append([]string{}, pathsAround(settings, closed)...)
	}
	return l, nil
}

func openToAll(info fs.FileInfo) bool {
	return info.Mode()&0o004 != 0 && (!info.IsDir() || info.Mode()&0o001 != 0)
}

// addLinks returns where the path leads.
func (l *layout) addLinks(path string) string {
	end, links := core.FollowLinks(path)
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil {
			l.links[link] = target
		}
	}
	return end
}

// grant makes one file readable, if it is not already.
func (l *layout) grant(file string) {
	target := l.addLinks(file)
	if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() && !l.shows(target) {
		l.readable = append(l.readable, target)
	}
}

func (l *layout) shows(path string) bool {
	return place.Within(path, l.readable...) || place.Within(path, l.writable...)
}

// with returns the layout for one program, which is visible wherever it lies.
func (l *layout) with(program string) *layout {
	own := &layout{readable: slices.Clip(l.readable), writable: l.writable, links: maps.Clone(l.links), public: l.public}
	if program != "" {
		own.grant(program)
	}
	return own
}

// plan returns what is known before the workspace is scanned.
func (j *Jail) plan(cmd Command) *helper.Plan {
	p := &helper.Plan{
		Path: cmd.Path, Dir: cmd.Dir, Argv: append([]string{cmd.Path}, cmd.Args...), Env: MergeEnv(cmd.Env, cmd.ModelEnv),
		Rows: cmd.Rows, Columns: cmd.Columns,
		GraceMillis: int(j.Grace.Milliseconds()), Landlock: j.landlock,
		SwitchUser: j.user.other, UID: j.user.uid, GID: j.user.gid,
		MemoryKiB: int((j.MemoryBytes + 1023) >> 10), FileKiB: int((j.FileBytes + 1023) >> 10),
	}
	if j.level == None {
		return p
	}
	l := j.layout.with(j.ownProgram(cmd.Path))
	p.Rules, p.Filter = j.rules(l), j.filter
	if j.level == Full {
		p.Mounts, p.Processes = j.mounts(l), j.Processes
	}
	return p
}

func (j *Jail) rules(l *layout) (rules []helper.Rule) {
	add := func(access helper.Access, paths ...string) {
		for _, path := range paths {
			rules = append(rules, helper.Rule{Path: path, Access: access})
		}
	}
	for _, path := range l.readable {
		if path == settings && l.public != nil {
			add(helper.List, path)
			add(helper.Read, l.public...)
		} else {
			add(helper.Read, path)
		}
	}
	add(helper.Read, "/proc")
	add(helper.Write, l.writable...)
	add(helper.Write, devices...)
	add(helper.Connect, j.Home(), j.Temp())
	if j.level == Full {
		add(helper.List, "/")
		add(helper.Write, "/tmp", "/dev/shm", "/dev/pts")
	}
	return rules
}

// mounts returns the new root, each mount before those below it.
func (j *Jail) mounts(l *layout) []helper.Mount {
	all := []helper.Mount{
		{Kind: helper.Proc, Path: "/proc"},
		{Kind: helper.Memory, Path: "/dev/shm"},
		{Kind: helper.Terminal, Path: "/dev/pts"},
		{Kind: helper.Link, Path: "/dev/ptmx", Target: "pts/ptmx"},
		{Kind: helper.Link, Path: "/dev/fd", Target: "/proc/self/fd"},
		{Kind: helper.Link, Path: "/dev/stdin", Target: "fd/0"},
		{Kind: helper.Link, Path: "/dev/stdout", Target: "fd/1"},
		{Kind: helper.Link, Path: "/dev/stderr", Target: "fd/2"},
	}
	for _, path := range devices {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) { // small containers lack some
			all = append(all, helper.Mount{Kind: helper.Device, Path: path})
		}
	}
	for _, path := range l.readable {
		inner := slices.ContainsFunc(l.readable, func(other string) bool { return other != path && place.Within(path, other) })
		if !slices.Contains(l.writable, path) && (!inner || path == j.Root || slices.Contains(j.NoFollow, path) || place.Within(path, l.writable...)) {
			all = append(all, helper.Mount{Kind: helper.ReadOnly, Path: path})
		}
	}
	for _, path := range l.writable {
		all = append(all, helper.Mount{Kind: helper.Writable, Path: path})
	}
	for link, target := range l.links {
		if !l.shows(link) {
			all = append(all, helper.Mount{Kind: helper.Link, Path: link, Target: target})
		}
	}
	if !l.shows("/tmp") {
		// The folders on the way to a grant must not be the command's to change.
		for _, m := range all {
			rest, inTmp := strings.CutPrefix(m.Path, "/tmp/")
			if first, _, deeper := strings.Cut(rest, "/"); inTmp && deeper && !l.shows("/tmp/"+first) {
				all = append(all, helper.Mount{Kind: helper.Scaffold, Path: "/tmp/" + first})
			}
		}
		all = append(all, helper.Mount{Kind: helper.Writable, Path: "/tmp", Target: j.slashTmp()})
	}
	for i, m := range all {
		all[i].NoFollow = m.Target == "" && place.Within(m.Path, j.NoFollow...)
	}
	slices.SortStableFunc(all, func(a, b helper.Mount) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(all, func(a, b helper.Mount) bool { return a.Path == b.Path })
}
