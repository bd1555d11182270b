// Package ooxml reads Office Open XML (ECMA-376): docx, xlsx and pptx.
package ooxml

import (
	"net/url"
	"path"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// maxTargetBytes clips an address. Office's own limit is about 2,000 characters.
const maxTargetBytes = 2100

// relations are what one part refers to. An address outside the package is only
// ever shown, never opened.
type relations struct {
	pkg    *parts.Package
	byID   map[string]string
	byKind map[string][]string // the parts that exist, by the last word of their type
}

// MainPart returns the name of the document, workbook or presentation, or "".
func MainPart(pkg *parts.Package) string { return relationsOf(pkg, "").part("officeDocument") }

func relationsOf(pkg *parts.Package, part string) relations {
	r := relations{pkg: pkg, byID: map[string]string{}, byKind: map[string][]string{}}
	dir, base := path.Split(part)
	name := dir + "_rels/" + base + ".rels"
	if !pkg.Has(name) {
		return r
	}
	pkg.Read(name, func(root *parts.Node) {
		for relation := range root.Named("Relationship") {
			target := core.Clip(relation.Attr("Target"), maxTargetBytes)
			if relation.Attr("TargetMode") != "External" && !strings.HasPrefix(target, "#") {
				target = resolve(pkg, dir, target)
				kind := pkg.Kept(strings.Clone(path.Base(relation.Attr("Type"))))
				if pkg.Has(target) {
					r.byKind[kind] = append(r.byKind[kind], target)
				}
			}
			r.byID[pkg.Kept(relation.Attr("Id"))] = pkg.Kept(target)
		}
	})
	return r
}

func resolve(pkg *parts.Package, dir, target string) string {
	target = strings.ReplaceAll(target, `\`, "/")
	if strings.HasPrefix(target, "/") {
		dir = ""
	}
	name := path.Join("/", dir, target)[1:]
	if unescaped, err := url.PathUnescape(name); err == nil && !pkg.Has(name) {
		return unescaped
	}
	return name
}

// part returns the first part of a kind, or "".
func (r relations) part(kind string) string {
	if len(r.byKind[kind]) == 0 {
		return ""
	}
	return r.byKind[kind][0]
}

// target returns what an attribute such as r:id refers to, or "".
func (r relations) target(n *parts.Node, attribute string) string {
	id := n.PrefixedAttr(attribute)
	if id == "" {
		return ""
	}
	return r.pkg.Kept(r.byID[id]) // any number of references may copy it
}

// existing is target for a part that the document can be read without.
func (r relations) existing(n *parts.Node, attribute string) string {
	if name := r.target(n, attribute); r.pkg.Has(name) {
		return name
	}
	return ""
}

// alternative picks one of the forms in which mc:AlternateContent holds the same thing.
func alternative(n *parts.Node) *parts.Node {
	choice, fallback := n.Child("Choice"), n.Child("Fallback")
	if choice == nil || choice.Find("symEx") != nil { // an emoji, which the fallback has as text
		return fallback
	}
	return choice
}
