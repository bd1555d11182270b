// Package odf reads OpenDocument (ISO/IEC 26300): odt, ods and odp.
package odf

import (
	"strings"

	"example.com/toolports.git/tools-fs/office/internal/parts"
)

const (
	manifestPart = "META-INF/manifest.xml"
	contentPart  = "content.xml"
	stylesPart   = "styles.xml"
)

// Kind returns "text", "spreadsheet", "presentation", another word for another kind
// of OpenDocument file, or "" for any other zip.
func Kind(pkg *parts.Package) (kind string, encrypted bool) {
	pkg.Read(optional(pkg, manifestPart), func(root *parts.Node) {
		for entry := range root.Named("file-entry") {
			name := entry.Attr("full-path")
			media, isOurs := strings.CutPrefix(entry.Attr("media-type"), "application/vnd.oasis.opendocument.")
			isWhole := name == "encrypted-package"
			if isOurs && (name == "/" || isWhole) {
				kind, _, _ = strings.Cut(media, "-") // a template reads like its kind
			}
			if (isWhole || name == contentPart) && entry.Child("encryption-data") != nil {
				encrypted = true
			}
		}
	})
	return kind, encrypted
}

// optional returns the name of a part if it is there, or else "".
func optional(pkg *parts.Package, name string) string {
	if !pkg.Has(name) {
		return ""
	}
	return name
}
