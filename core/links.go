package core

import (
	"os"
	"path/filepath"
	"strings"
)

// FollowLinks returns the place that an absolute path leads to, which need not
// exist, and every link on the way. Whoever can replace one of those links can
// put another file in that place.
func FollowLinks(path string) (target string, links []string) {
	const maxLinks = 40 // as in Linux, which refuses a path with more
	target, rest := splitTop(path)
	for len(rest) > 0 {
		// The target holds no link so far, so Join is right about "..".
		next := filepath.Join(target, rest[0])
		rest = rest[1:]
		written, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			target = next
			continue
		}
		links = append(links, next)
		top, names := splitTop(written)
		if top != "" {
			target = top
		}
		rest = append(names, rest...)
	}
	return target, links
}

// splitTop returns the top folder of an absolute path, or "", and the names below it.
func splitTop(path string) (top string, names []string) {
	volume := filepath.VolumeName(path)
	if filepath.IsAbs(path) {
		top = volume + string(filepath.Separator)
	}
	return top, strings.Split(filepath.ToSlash(path[len(volume):]), "/")
}
