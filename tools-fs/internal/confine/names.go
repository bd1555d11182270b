package confine

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"example.com/toolports.git/core"
)

const (
	// MaxPathBytes is the longest path that Linux itself accepts.
	MaxPathBytes       = 4096
	maxStrictPathBytes = 512
	maxWindowsName     = 255

	onWindows = runtime.GOOS == "windows"
)

// Clean returns name as a clean, slash-separated path below the root. It looks
// only at the text, and so says nothing about links.
func (r *Root) Clean(name string) (string, error) {
	limit := MaxPathBytes
	if r.strict {
		limit = maxStrictPathBytes
	}
	refuse := func(code core.Code, why string) (string, error) {
		return "", core.Errorf(code, "%s %s", Quote(name), why)
	}
	switch {
	case name == "":
		return "", core.Errorf(core.ErrInvalidInput, `the path is empty; "." is the workspace itself`)
	case len(name) > limit:
		return "", core.Errorf(core.ErrInvalidInput, "the path is %d bytes long and the limit is %d", len(name), limit)
	case !Addressable(name):
		return refuse(core.ErrInvalidInput, "holds a control character or invalid UTF-8")
	case isURL(name):
		return refuse(core.ErrDenied, "is a URL, not a path in the workspace")
	case r.strict && isRooted(name):
		return refuse(core.ErrDenied, "is absolute; give a path relative to the workspace")
	}
	rel, inside := path.Clean(filepath.ToSlash(name)), !isRooted(name)
	if filepath.IsAbs(name) && !strings.HasPrefix(name, "//") {
		rel, inside = r.Relative(name)
	}
	if !inside || climbs(rel) || name == "~" || strings.HasPrefix(name, "~/") {
		return refuse(core.ErrDenied, "is outside the workspace; give a path relative to its root")
	}
	if onWindows {
		for part := range strings.SplitSeq(rel, "/") {
			if fault := windowsFault(part); fault != "" {
				return refuse(core.ErrDenied, fault)
			}
			if len(utf16.Encode([]rune(part))) > maxWindowsName { // package os would call it an invalid argument
				return refuse(errLongName.code, errLongName.why)
			}
		}
	}
	return rel, nil
}

// Addressable reports whether a name that was found on disk can be given back
// as a path.
func Addressable(name string) bool {
	return utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

func isURL(name string) bool {
	scheme, _, found := strings.Cut(name, "://")
	return found && len(scheme) > 1 && !strings.ContainsFunc(scheme, func(r rune) bool { return !unicode.IsLetter(r) })
}

// isRooted reports whether a path starts from a root or a drive on any system.
func isRooted(name string) bool {
	if name == "" {
		return false
	}
	letter := name[0] | 0x20
	return name[0] == '/' || name[0] == '\\' || len(name) > 1 && name[1] == ':' && letter >= 'a' && letter <= 'z'
}

// climbs reports whether a clean path has a ".." step under either separator.
func climbs(rel string) bool {
	return strings.Contains(rel, "..") &&
		slices.Contains(strings.FieldsFunc(rel, func(r rune) bool { return r == '/' || r == '\\' }), "..")
}

// Relative returns an absolute path as one below the root, if it is there.
func (r *Root) Relative(abs string) (rel string, inside bool) {
	for _, root := range r.spellings {
		rel, err := filepath.Rel(root, abs)
		if err == nil && rel != ".." && !strings.HasPrefix(rel, ".."+string(os.PathSeparator)) {
			return filepath.ToSlash(rel), true
		}
	}
	return "", false
}

var (
	windowsDevice    = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)`)
	windowsShortName = regexp.MustCompile(`^[^.]{0,7}~[0-9]+(\.[^.]{0,3})?$`)
)

// windowsFault says why Windows would take a name for a device or for some
// other file, or returns "".
func windowsFault(name string) string {
	switch {
	case name == "." || name == "..":
		return ""
	case strings.Contains(name, ":"):
		return "names a stream or a drive"
	case strings.ContainsAny(name, `<>"|?*`):
		return "holds a character that Windows reserves"
	case strings.HasSuffix(name, ".") || strings.HasSuffix(name, " "):
		return "has a name that ends in a dot or a space, which Windows drops"
	case windowsDevice.MatchString(name):
		return "names a device"
	case windowsShortName.MatchString(name):
		return "looks like a short name; give the full one"
	}
	return ""
}

func isASCII(s string) bool {
	var all byte
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}
