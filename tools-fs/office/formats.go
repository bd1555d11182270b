package office

import (
	"path"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office/internal/markdown"
	"example.com/toolports.git/tools-fs/office/internal/odf"
	"example.com/toolports.git/tools-fs/office/internal/ooxml"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// read tells the format by the parts of the zip, and gives the file to its reader.
func (c *call) read() (core.Result, error) {
	if main := ooxml.MainPart(c.pkg); main != "" {
		return c.readOOXML(main)
	}
	kind, encrypted := odf.Kind(c.pkg)
	switch {
	case kind != "" && encrypted:
		return core.Result{}, refuseEncrypted(c.doc.Name, "OpenDocument")
	case kind == "text":
		return c.document("odt", func(out *markdown.Writer) { odf.Document(c.pkg, out) })
	case kind == "spreadsheet":
		return c.workbook("ods", odf.Sheets(c.pkg))
	case kind == "presentation":
		return c.slides("odp", odf.OpenPresentation(c.pkg))
	}
	return core.Result{}, decline(c.ctx)
}

func (c *call) readOOXML(main string) (core.Result, error) {
	if strings.EqualFold(path.Base(main), "workbook.bin") {
		return core.Result{}, refuseBinary(c.doc.Name, "a binary Excel workbook (xlsb)", "xlsx")
	}
	var kind string
	c.pkg.Read(main, func(root *parts.Node) { kind = root.Name })
	switch {
	case c.pkg.Err() != nil:
		return core.Result{}, c.failure()
	case kind == "document":
		return c.document("docx", func(out *markdown.Writer) { ooxml.Document(c.pkg, main, out) })
	case kind == "workbook":
		return c.workbook("xlsx", ooxml.Sheets(c.pkg, main))
	case kind == "presentation":
		return c.slides("pptx", ooxml.OpenPresentation(c.pkg, main))
	}
	return core.Result{}, decline(c.ctx)
}
