package undo

import "strings"

var everything = []string{"."}

// A scope is some files and folders, as a tree of the names that lead to them. A nil one
// is all that lies below.
type scope map[string]scope

func newScope(paths []string) scope {
	top := scope{}
	for _, path := range paths {
		if path == "." {
			return nil
		}
		top.add(strings.Split(path, "/"))
	}
	return top
}

func (s scope) add(names []string) {
	inner, known := s[names[0]]
	switch {
	case len(names) == 1:
		s[names[0]] = nil
	case !known:
		s[names[0]] = scope{}
		s[names[0]].add(names[1:])
	case inner != nil:
		inner.add(names[1:])
	}
}

// find reports whether a path is in the scope, and whether it is that or a folder on the way to it.
func (s scope) find(path string) (within, touches bool) {
	for name := range strings.SplitSeq(path, "/") {
		if s == nil {
			break
		}
		inner, known := s[name]
		if !known {
			return false, false
		}
		s = inner
	}
	return s == nil, true
}

func (s scope) touches(path string) bool {
	_, touches := s.find(path)
	return touches
}

func (s scope) holds(path string) bool {
	within, _ := s.find(path)
	return within
}
