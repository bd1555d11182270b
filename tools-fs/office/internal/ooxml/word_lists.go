package ooxml

import (
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// Word stores no numbers, only the rules for them. A paragraph names a list, which is
// an instance of a definition. All instances of one definition count on together,
// unless one says to start again.

type listLevel struct {
	start   int
	format  string // such as "lowerRoman"
	pattern string // such as "%1.%2)"
	style   string // paragraphs of this style are at this level
	// restartAfter is the deepest level, from 1, whose items restart this one.
	restartAfter int
	allDigits    bool
}

type listDefinition struct {
	levels  [markdown.Levels]*listLevel
	link    string // a style whose list has the levels
	counter markdown.Counter
}

type list struct {
	definition string
	levels     [markdown.Levels]*listLevel
	// starts has the levels that start again at this list's first item.
	starts map[int]int
}

type wordLists struct {
	styles      wordStyles
	definitions map[string]*listDefinition
	lists       map[string]*list
}

func readWordLists(pkg *parts.Package, part string, styles wordStyles) wordLists {
	const listBytes = 4 << 10 // with ten levels
	l := wordLists{styles: styles, definitions: map[string]*listDefinition{}, lists: map[string]*list{}}
	pkg.Read(part, func(root *parts.Node) {
		for n := range root.Children() {
			pkg.Keep(listBytes)
			switch n.Name {
			case "abstractNum":
				definition := &listDefinition{link: pkg.Kept(n.Child("numStyleLink").Attr("val"))}
				for level := range n.Named("lvl") {
					definition.levels[levelIndex(level.Int("ilvl", 0))] = readListLevel(level)
				}
				l.definitions[pkg.Kept(n.Attr("abstractNumId"))] = definition
			case "num":
				l.lists[pkg.Kept(n.Attr("numId"))] = readList(pkg, n)
			}
		}
	})
	return l
}

func levelIndex(level int) int { return min(max(level, 0), markdown.Levels-1) }

func readList(pkg *parts.Package, num *parts.Node) *list {
	instance := &list{definition: pkg.Kept(num.Child("abstractNumId").Attr("val")), starts: map[int]int{}}
	for override := range num.Named("lvlOverride") {
		index := levelIndex(override.Int("ilvl", 0))
		if level := override.Child("lvl"); level != nil {
			instance.levels[index] = readListLevel(level)
		}
		if start := override.Child("startOverride"); start != nil {
			instance.starts[index] = start.Int("val", 1)
		}
	}
	return instance
}

func readListLevel(n *parts.Node) *listLevel {
	short := func(setting *parts.Node) string { return core.Clip(setting.Attr("val"), 100) }
	return &listLevel{
		start:        n.Child("start").Int("val", 0),
		format:       short(n.Find("numFmt")),
		pattern:      short(n.Child("lvlText")),
		style:        short(n.Child("pStyle")),
		restartAfter: n.Child("lvlRestart").Int("val", markdown.Levels),
		allDigits:    toggle(n.Child("isLgl")) == on,
	}
}

// label counts a paragraph of a style, and returns its level and its number or bullet.
func (l wordLists) label(p properties, style string) (index int, label string, isItem bool) {
	instance := l.lists[p.list]
	if instance == nil || p.list == "0" {
		return 0, "", false
	}
	definition := l.definitionOf(instance)
	if definition == nil {
		return 0, markdown.Bullet, true
	}
	levels := definition.levels
	for i, level := range instance.levels {
		if level != nil {
			levels[i] = level
		}
		if p.level == "" && style != "" && levels[i] != nil && levels[i].style == style {
			index = i
		}
	}
	if stated, err := strconv.Atoi(p.level); err == nil {
		index = levelIndex(stated)
	}
	if levels[index] == nil {
		return index, markdown.Bullet, true
	}
	count(&definition.counter, instance, levels, index)
	return index, number(&definition.counter, levels, index), true
}

func (l wordLists) definitionOf(instance *list) *listDefinition {
	definition := l.definitions[instance.definition]
	if definition == nil || definition.link == "" {
		return definition
	}
	if linked := l.lists[l.styles[definition.link].list]; linked != nil {
		return l.definitions[linked.definition]
	}
	return definition
}

func count(counter *markdown.Counter, instance *list, levels [markdown.Levels]*listLevel, index int) {
	start := levels[index].start
	if again, ok := instance.starts[index]; ok {
		start = again
		counter.Restart(index)
		delete(instance.starts, index)
	}
	counter.Count(index, start)
	for i, level := range levels {
		switch {
		case level == nil:
		case i < index: // a level that was skipped counts as having had an item
			value := counter.Value(i, level.start)
			counter.Restart(i)
			counter.Count(i, value)
		case i > index && index < level.restartAfter:
			counter.Restart(i)
		}
	}
}

func number(counter *markdown.Counter, levels [markdown.Levels]*listLevel, index int) string {
	own := levels[index]
	if own.format == "bullet" {
		return markdown.Bullet
	}
	label := own.pattern
	for i, level := range levels[:min(index+1, 9)] {
		numeral := ""
		if level != nil && level.format != "none" {
			system := numberSystem(level.format)
			if own.allDigits {
				system = "1"
			}
			numeral = markdown.Numeral(counter.Value(i, level.start), system)
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), numeral)
	}
	return strings.TrimSpace(label)
}

func numberSystem(format string) string {
	switch format {
	case "lowerLetter":
		return "a"
	case "upperLetter":
		return "A"
	case "lowerRoman":
		return "i"
	case "upperRoman":
		return "I"
	case "decimalZero":
		return "01"
	}
	return "1"
}
