package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"example.com/toolports.git/core"
)

const (
	maxNameBytes  = 200
	maxValueBytes = 300
	// maxOptions is how many of a list's options the page's text shows.
	maxOptions = 12
	// clickable is the role of what takes clicks and does not say so.
	clickable = "clickable"
)

// A Control is something that a step can act on.
type Control struct {
	Ref        int
	Role, Name string
	Node       *Node
	// Surface is what a person would click: the node, or the label that stands for a hidden one.
	Surface *Node

	// phrases begin the row or card that it is in, and item are those that say which that is.
	phrases, item []string
	line          int
}

var (
	widgetRoles = strings.Fields("button checkbox combobox link menuitem menuitemcheckbox menuitemradio option radio searchbox slider spinbutton switch tab textbox treeitem")
	tagRoles    = map[string]string{"button": "button", "summary": "button", "select": "combobox", "textarea": "textbox"}
	inputRoles  = map[string]string{
		"hidden": "", "button": "button", "submit": "button", "reset": "button", "image": "button", "checkbox": "checkbox",
		"radio": "radio", "range": "slider", "number": "spinbutton", "search": "searchbox", "file": "file", "color": "color",
		"date": "date", "time": "time", "datetime-local": "datetime", "month": "month", "week": "week",
	}
)

// Type returns an input's type, or "" for any other node.
func (n *Node) Type() string {
	if n.Tag != "input" {
		return ""
	}
	return cmp.Or(strings.ToLower(n.Attr("type")), "text")
}

// Editable reports whether n is where a rich text editor begins.
func (n *Node) Editable() bool {
	return n.has("contenteditable") && n.Attr("contenteditable") != "false"
}

// declaredRole returns the role of an element that says that it is a control, or "".
func declaredRole(n *Node) string {
	if role := n.Attr("role"); role != "" && slices.Contains(widgetRoles, role) {
		return role
	}
	switch {
	case n.Tag == "input":
		if role, known := inputRoles[n.Type()]; known {
			return role
		}
		return "textbox"
	case n.Tag == "a" && n.has("href"):
		return "link"
	case n.Editable():
		return "textbox"
	case n.Attr("draggable") == "true":
		return "draggable"
	}
	return tagRoles[n.Tag]
}

// roleOf also finds the controls that only a style or a script makes.
func roleOf(n *Node) string {
	role := declaredRole(n)
	if role != "" || !n.sized || n.parent == nil || n.Tag == "html" || n.Tag == "body" || strings.ContainsAny(n.Tag, "#:") {
		return role
	}
	if n.Tag == "label" && labelled(n) != nil {
		return ""
	}
	outer := n.parent.closest(func(a *Node) bool { return a.drawn })
	pointer := n.style.cursor == "pointer" && (outer == nil || outer.style.cursor != "pointer")
	// A framework listens at the root of its app, for all that is in it.
	single := n.listens && (isItem(n) || !n.holdsControl && !n.holdsLayout && len(content(n)) <= maxNameBytes)
	if pointer || single {
		return clickable
	}
	return ""
}

func isField(n *Node) bool { return n.Tag == "input" || n.Tag == "select" || n.Tag == "textarea" }

// labelled returns the field that a label is for, or nil.
func labelled(label *Node) (field *Node) {
	if id := label.Attr("for"); id != "" {
		return label.byID(id)
	}
	label.each(func(n *Node) {
		if field == nil && isField(n) && n.Type() != "hidden" {
			field = n
		}
	})
	return field
}

// givenName returns the name that a control has apart from its content.
func givenName(n *Node) string {
	var parts []string
	for id := range strings.FieldsSeq(n.Attr("aria-labelledby")) {
		if source := n.byID(id); source != nil {
			parts = append(parts, content(source))
		}
	}
	name := cmp.Or(squeeze(strings.Join(parts, " ")), squeeze(n.Attr("aria-label")))
	for _, label := range n.scope.labels[n] {
		name = cmp.Or(name, content(label))
	}
	return name
}

// nameOf returns what a person would call a control.
func nameOf(n *Node) string {
	name := givenName(n)
	kind := n.Type()
	switch {
	case inputRoles[kind] == "button":
		name = cmp.Or(name, n.Value, n.Attr("alt"), n.Attr("title"), kind)
	case isField(n) || n.Editable():
		name = cmp.Or(name, n.Attr("placeholder"), n.Attr("title"), n.Attr("name"), n.Attr("id"))
	case name == "":
		name = cmp.Or(content(n), n.Attr("title"), n.Attr("id"))
	}
	return core.Clip(squeeze(name), maxNameBytes)
}

// content returns the words in a node, with those that stand for its pictures. It
// stops once they are too many for a name.
func content(root *Node) string { return contentUpTo(root, 2*maxNameBytes) }

func contentUpTo(root *Node, limit int) string {
	var out strings.Builder
	var add func(n *Node)
	add = func(n *Node) {
		stated := cmp.Or(n.Attr("aria-label"), n.Attr("alt"))
		switch {
		case out.Len() > limit || n != root && isField(n):
		case n.text != "":
			// An option has no box, and a label or an icon's title may be hidden.
			if n.visible() || !root.drawn || n.parent.Tag == "title" {
				out.WriteString(runs(n.text))
			}
		case stated != "" && n.drawn && n != root || n.Tag == "img" && n.drawn:
			out.WriteString(" " + stated + " ")
		default:
			apart := n.drawn && n.style.display != "inline" || n.Tag == "br"
			if apart {
				out.WriteByte(' ')
			}
			for _, child := range n.children {
				add(child)
			}
			if apart {
				out.WriteByte(' ')
			}
		}
	}
	add(root)
	return squeeze(out.String())
}

// runs makes each run of spaces one, and drops what has no meaning as text, such as an icon font's glyphs.
func runs(text string) string {
	afterSpace := false
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) && afterSpace:
			return -1
		case unicode.IsSpace(r):
			afterSpace = true
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Co, r) || r == '\u200b' || r == '\u00ad':
			return -1
		}
		afterSpace = false
		return r
	}, text)
}

func squeeze(text string) string { return strings.TrimSpace(runs(text)) }

// Disabled reports whether the control takes no input now.
func (c *Control) Disabled() bool {
	return c.Node.closest(func(n *Node) bool {
		native := n.has("disabled") && (n == c.Node || n.Tag == "fieldset" && (isField(c.Node) || c.Node.Tag == "button"))
		return native || n.Attr("aria-disabled") == "true"
	}) != nil
}

// Checkable reports whether a click turns the control on or off, and whether it is on.
func (c *Control) Checkable() (checkable, on bool) {
	n := c.Node
	return n.Type() == "checkbox" || n.Type() == "radio" || n.has("aria-checked"), n.Checked || n.Attr("aria-checked") == "true"
}

// Takes reports whether a click that lands on hit, which may be nil, goes to the control.
func (c *Control) Takes(hit *Node) bool {
	return hit.Within(c.Surface) || slices.ContainsFunc(c.Node.scope.labels[c.Node], hit.Within)
}

// An Option is one of a select element's.
type Option struct {
	Label string
	Node  *Node
}

// Options returns those of a select element.
func (c *Control) Options() (options []Option) {
	if c.Node.Tag != "select" {
		return nil
	}
	c.Node.each(func(n *Node) {
		if n.Tag != "option" {
			return
		}
		var text strings.Builder
		n.each(func(inner *Node) { text.WriteString(inner.text) })
		options = append(options, Option{core.Clip(squeeze(cmp.Or(n.Attr("label"), text.String())), maxNameBytes), n})
	})
	return options
}

// String returns the control as in [11 button Refund].
func (c *Control) String() string {
	if c.Ref == 0 {
		return fmt.Sprintf("the text %q", c.Name)
	}
	return strings.TrimSpace(fmt.Sprintf("[%d %s %s", c.Ref, c.Role, defuse(c.Name))) + "]"
}

// shown adds the control's value and state, within limits on the value and the options.
func (c *Control) shown(valueBytes, options int) string {
	text := c.String()
	if value := c.value(valueBytes); value != "" {
		text += fmt.Sprintf("=%q", defuse(core.Clip(value, valueBytes)))
	}
	states := c.states()
	if all := c.Options(); len(all) > 0 {
		var labels []string
		for _, option := range all[:min(len(all), options)] {
			labels = append(labels, defuse(option.Label))
		}
		if len(all) > options {
			labels = append(labels, fmt.Sprintf("and %d more", len(all)-options))
		}
		states = append(states, "options: "+strings.Join(labels, "; "))
	}
	if len(states) > 0 {
		text += "(" + strings.Join(states, ", ") + ")"
	}
	return text
}

func (c *Control) value(limit int) string {
	n := c.Node
	checkable, _ := c.Checkable()
	switch {
	case checkable || inputRoles[n.Type()] == "button":
		return ""
	case n.Type() == "password":
		return strings.Repeat("*", min(len(n.Value), 8))
	case n.Type() == "file":
		return strings.TrimPrefix(n.Value, `C:\fakepath\`)
	case n.Tag == "select":
		var chosen []string
		for _, option := range c.Options() {
			if option.Node.Checked {
				chosen = append(chosen, option.Label)
			}
		}
		return strings.Join(chosen, "; ")
	case n.Editable():
		return contentUpTo(n, limit)
	}
	return cmp.Or(n.Value, n.Attr("aria-valuetext"), n.Attr("aria-valuenow"))
}

func (c *Control) states() (states []string) {
	n := c.Node
	_, checked := c.Checkable()
	expanded := n.Attr("aria-expanded")
	if n.Tag == "summary" {
		expanded = fmt.Sprint(n.parent.has("open"))
	}
	add := func(holds bool, state string) {
		if holds {
			states = append(states, state)
		}
	}
	add(checked, "checked")
	add(n.Attr("aria-selected") == "true", "selected")
	add(n.Attr("aria-pressed") == "true", "pressed")
	add(expanded == "true", "expanded")
	add(expanded == "false", "collapsed")
	add(n.Attr("aria-invalid") == "true", "invalid")
	add(c.ReadOnly(), "read-only")
	add(c.Disabled(), "disabled")
	return states
}

// Summary returns the control on a line of its own, with a link's address.
func (c *Control) Summary() string { return c.shown(maxValueBytes, maxOptions) + c.address() }

// Detail is Summary with the whole value and every option.
func (c *Control) Detail() []string {
	const whole = 1 << 20
	return wrap(c.shown(whole, whole) + c.address())
}

func (c *Control) address() string {
	if c.Role != "link" {
		return ""
	}
	return " " + defuse(core.Clip(squeeze(c.Node.Attr("href")), 500))
}

// TakesText reports whether the control is a field that is typed in, or set by a picker.
func (c *Control) TakesText() bool {
	return isField(c.Node) && c.Role != "button" || c.Node.Editable() || c.Role == "textbox" || c.Role == "searchbox"
}

// ReadOnly reports whether a field's text cannot be changed.
func (c *Control) ReadOnly() bool { return c.Node.has("readonly") }

// Multiple reports whether a list or a file input takes several.
func (c *Control) Multiple() bool { return c.Node.has("multiple") }

// Disabled reports whether the option cannot be chosen.
func (o Option) Disabled() bool { return o.Node.has("disabled") || o.Node.parent.has("disabled") }
