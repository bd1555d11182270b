package chrome

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/cdp"
	"example.com/toolports.git/tools-browser/internal/page"
)

// maxTyped is the longest text that is typed key by key. More is pasted, as a person would.
const maxTyped = 100

// A Key is one stroke, with the modifiers that are held.
type Key struct {
	name, code, text string
	number           int // the legacy keyCode
	modifiers        int
}

// The protocol's bits for the modifiers.
const (
	alt = 1 << iota
	control
	meta
	shift
)

var (
	modifiers = map[string]int{"alt": alt, "option": alt, "control": control, "ctrl": control, "meta": meta, "cmd": meta, "command": meta, "shift": shift}
	namedKeys = map[string]int{
		"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46,
		"F1": 112, "F2": 113, "F3": 114, "F4": 115, "F5": 116, "F6": 117, "F7": 118, "F8": 119, "F9": 120, "F10": 121, "F11": 122, "F12": 123,
	}
	keyAliases = map[string]string{
		"return": "Enter", "esc": "Escape", "del": "Delete", "space": " ", "left": "ArrowLeft", "up": "ArrowUp", "right": "ArrowRight", "down": "ArrowDown",
	}
)

// ParseKeys reads strokes such as "Control+a Delete".
func ParseKeys(text string) (keys []Key, _ error) {
	if text == " " {
		text = "Space"
	}
	for stroke := range strings.FieldsSeq(text) {
		held, name := 0, stroke
		for {
			first, rest, _ := strings.Cut(name, "+")
			bit := modifiers[strings.ToLower(first)]
			if bit == 0 || rest == "" {
				break
			}
			held, name = held|bit, rest
		}
		key, known := keyNamed(name, held)
		if !known {
			return nil, fmt.Errorf("%q is not a key such as Enter, ArrowDown, Shift+Tab or Control+a; to type text, use fill", core.Clip(stroke, 40))
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func keyNamed(name string, held int) (key Key, known bool) {
	if alias, ok := keyAliases[strings.ToLower(name)]; ok {
		name = alias
	}
	if utf8.RuneCountInString(name) == 1 {
		if held&shift != 0 {
			name = strings.ToUpper(name)
		} else if held != 0 {
			name = strings.ToLower(name) // Control+A is how people write Control+a
		}
		r, _ := utf8.DecodeRuneInString(name)
		key, known = keyFor(r), true
	}
	for proper, number := range namedKeys {
		if strings.EqualFold(name, proper) {
			key, known = Key{name: proper, code: proper, number: number}, true
		}
	}
	if key.name == "Enter" {
		key.text = "\r"
	}
	key.modifiers |= held
	if held&^shift != 0 {
		key.text = ""
	}
	return key, known
}

// keyFor returns the stroke that types a character.
func keyFor(r rune) Key {
	key := Key{name: string(r), text: string(r)}
	upper := unicode.ToUpper(r)
	switch {
	case r == ' ':
		key.code, key.number = "Space", ' '
	case r >= '0' && r <= '9':
		key.code, key.number = "Digit"+key.name, int(r)
	case r < unicode.MaxASCII && unicode.IsLetter(r):
		key.code, key.number = "Key"+string(upper), int(upper)
		if r == upper {
			key.modifiers = shift
		}
	}
	return key
}

// Press sends strokes to whatever has the keyboard.
func (t *Tab) Press(ctx context.Context, keys ...Key) error {
	for _, k := range keys {
		event := func(kind string) cdp.Params {
			return cdp.Params{"type": kind, "key": k.name, "code": k.code, "windowsVirtualKeyCode": k.number, "modifiers": k.modifiers}
		}
		down := event("rawKeyDown")
		if k.text != "" {
			down["type"], down["text"] = "keyDown", k.text
		}
		// The two keep their order, so only the second is waited for.
		t.send("Input.dispatchKeyEvent", down)
		if err := t.call(ctx, "Input.dispatchKeyEvent", event("keyUp"), nil); err != nil {
			return err
		}
	}
	return nil
}

// Focus gives a control the keyboard. With replace, what is typed next replaces its text.
func (v *View) Focus(ctx context.Context, c *page.Control, replace bool) error {
	var focused bool
	if err := v.runOn(ctx, c.Node, "focus", &focused, replace); err != nil {
		return err
	}
	if !focused {
		return NotReady("does not take the keyboard")
	}
	return nil
}

// Type replaces the text of a field.
func (v *View) Type(ctx context.Context, c *page.Control, text string) error {
	if err := v.Focus(ctx, c, true); err != nil {
		return err
	}
	if text == "" {
		erase, _ := keyNamed("Backspace", 0)
		return v.tab.Press(ctx, erase)
	}
	// An editor would close the brackets and indent the lines that are typed into it.
	if c.Node.Tag != "input" || len(text) > maxTyped || strings.ContainsFunc(text, unicode.IsControl) {
		return v.tab.call(ctx, "Input.insertText", cdp.Params{"text": text}, nil)
	}
	var keys []Key
	for _, r := range text {
		keys = append(keys, keyFor(r))
	}
	return v.tab.Press(ctx, keys...)
}

// SetValue sets a field that has a picker, and reports whether it took the value.
func (v *View) SetValue(ctx context.Context, c *page.Control, value string) (taken bool, err error) {
	err = v.runOn(ctx, c.Node, "setValue", &taken, value)
	return taken, err
}

// Choose selects the options at these places of a select element.
func (v *View) Choose(ctx context.Context, c *page.Control, places []int) error {
	return v.runOn(ctx, c.Node, "choose", nil, places)
}
