package protocol

import (
	"bytes"
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"

	"example.com/toolports.git/tools-code/internal/source"
)

// Object is the parameters of a message that we send.
type Object = map[string]any

// A Range ends before its End.
type Range struct {
	Start source.Position `json:"start"`
	End   source.Position `json:"end"`
}

// A Location is a range of a file.
type Location struct {
	URI   string `json:"uri"`
	Range Range  `json:"range"`
}

// Locations decodes one location, a list of them, or a list of links.
type Locations []Location

// UnmarshalJSON implements [json.Unmarshaler].
func (l *Locations) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		data = []byte("[" + string(data) + "]")
	}
	var all []struct {
		Location
		TargetURI            string
		TargetSelectionRange Range
	}
	err := json.Unmarshal(data, &all)
	for _, one := range all {
		if one.TargetURI != "" {
			one.Location = Location{one.TargetURI, one.TargetSelectionRange}
		}
		*l = append(*l, one.Location)
	}
	return err
}

// A Symbol is an entry of a file's outline, or of a search. The flat form has a Location
// and a ContainerName, and the nested one the rest.
type Symbol struct {
	Name           string
	Kind           Kind
	Range          Range
	SelectionRange Range
	Children       []Symbol
	Location       Location
	ContainerName  string
}

// A Kind is what a symbol is.
type Kind int

// IsFunction is also true for a method and a constructor.
func (k Kind) IsFunction() bool {
	const method, constructor, function = 6, 9, 12
	return k == method || k == constructor || k == function
}

// IsValue is true for a variable and a constant.
func (k Kind) IsValue() bool {
	const variable, constant = 13, 14
	return k == variable || k == constant
}

// An IncomingCall is one caller, with each place where it calls.
type IncomingCall struct {
	From struct {
		Name string
		Location
	}
	FromRanges []Range
}

// The severities that are shown.
const (
	SeverityError   = 1
	SeverityWarning = 2
)

// A Diagnostic is an error, a warning or a hint.
type Diagnostic struct {
	Range    Range
	Severity int
	Message  string
}

// Markup decodes each form of a hover's contents to its text.
type Markup string

// UnmarshalJSON implements [json.Unmarshaler].
func (m *Markup) UnmarshalJSON(data []byte) error {
	var contents any
	err := json.Unmarshal(data, &contents)
	parts, isList := contents.([]any)
	if !isList {
		parts = []any{contents}
	}
	var texts []string
	for _, part := range parts {
		if object, ok := part.(map[string]any); ok {
			part = object["value"]
		}
		if text, ok := part.(string); ok {
			texts = append(texts, text)
		}
	}
	*m = Markup(strings.Join(texts, "\n"))
	return err
}

// A TextEdit replaces a range.
type TextEdit struct {
	Range   Range
	NewText string
}

// A WorkspaceEdit has either Changes or DocumentChanges.
type WorkspaceEdit struct {
	Changes         map[string][]TextEdit
	DocumentChanges []struct {
		// Kind is set for the creation, renaming or removal of a file.
		Kind         string
		TextDocument struct{ URI string }
		Edits        []TextEdit
	}
}

// URI returns the address of an absolute path.
func URI(path string) string {
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/") // Windows starts with a drive
	return (&url.URL{Scheme: "file", Path: path}).String()
}

// Path is the inverse of URI. It is not ok for an address that names no file here.
func Path(uri string) (path string, ok bool) {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Host != "" {
		return "", false
	}
	path = filepath.FromSlash(u.Path)
	if !filepath.IsAbs(path) && path != "" {
		path = path[1:] // the slash before a drive
	}
	return filepath.Clean(path), filepath.IsAbs(path)
}
