package ipynb

import (
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// An Output is one thing that a cell printed, returned, displayed or raised.
type Output struct {
	Type string
	// Text is the most readable form that it has, and Form is that form's media type.
	Text, Form string
	// Others are the media types that are neither Text nor an image.
	Others []string
	// Error is the name and value of an exception, whose traceback is Text.
	Error string
}

var (
	imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}
	// textTypes has the most readable last.
	textTypes = []string{"text/html", "text/latex", "application/json", "text/plain", "text/markdown"}

	outputKeys = map[string][]string{
		"stream":         {"output_type", "name", "text"},
		"display_data":   {"output_type", "data", "metadata"},
		"execute_result": {"output_type", "data", "metadata", "execution_count"},
		"error":          {"output_type", "ename", "evalue", "traceback"},
	}
)

func (n *reader) wanted() bool { return n.Wants == nil || n.Wants(n.Cells) }

func (n *reader) output() error {
	var out Output
	var keys keySet
	var name, value string
	err := n.members(func(key string) (err error) {
		keys.add(key)
		switch key {
		case "output_type":
			out.Type, err = n.text()
		case "text":
			out.Text, err = n.text()
		case "traceback":
			err = n.value(func(raw []byte) (err error) {
				n.checkType(key, raw)
				out.Text, err = join(raw, "\n")
				return err
			})
		case "ename":
			name, err = n.text()
		case "evalue":
			value, err = n.text()
		case "data":
			err = n.bundle(&out)
		default:
			err = n.pass(key)
		}
		return err
	})
	if err != nil {
		return err
	}
	if required, known := outputKeys[out.Type]; known {
		n.checkKeys(" in an output", keys, required)
	} else {
		n.fault("has an output of an unknown output_type")
	}
	if name != "" {
		out.Error = core.Clip(name, 200) + ": " + core.Clip(value, 1000)
	}
	if n.Output != nil && n.wanted() {
		n.Output(out)
	}
	return nil
}

// bundle reads the forms of one output or attachment, by their media types.
func (n *reader) bundle(out *Output) error {
	const mostOthers = 4
	hasImage := false
	return n.members(func(mimeType string) error {
		switch {
		case !n.wanted():
		case slices.Contains(imageTypes, mimeType):
			data, err := n.text()
			if err == nil && n.Image != nil && !hasImage {
				n.Image(n.Cells, mimeType, data)
			}
			hasImage = true
			return err
		case slices.Contains(textTypes, mimeType):
			return n.textForm(out, mimeType)
		case len(out.Others) < mostOthers:
			out.Others = append(out.Others, core.Clip(mimeType, 80))
		}
		return n.skip()
	})
}

func (n *reader) textForm(out *Output, mimeType string) error {
	return n.value(func(raw []byte) (err error) {
		var text string
		if mimeType == "application/json" {
			text = string(raw)
		} else {
			text, err = join(raw, "")
		}
		if out.Form == "" || rank(mimeType, text) > rank(out.Form, out.Text) {
			out.Text, out.Form = text, mimeType
		}
		return err
	})
}

// rank puts last the plain text that only names an object, as "<IPython.core.display.HTML object>" does.
func rank(mimeType, text string) int {
	if mimeType == "text/plain" && strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">") && !strings.Contains(text, "\n") {
		return -1
	}
	return slices.Index(textTypes, mimeType)
}
