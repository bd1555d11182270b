package conformance

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/base64"
	"html"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// An officeReader gets the text of the set's files with regular expressions.
type officeReader struct {
	fx   *Fixture
	flaw string
}

func submatches(pattern, text string) [][]string {
	return regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
}

func withoutTags(xml string) string {
	return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(xml, ""))
}

// open follows an address of a document's, which here is a file or the suite's server.
func (officeReader) open(address string) string {
	if !strings.HasPrefix(address, "http:") {
		data, _ := os.ReadFile(strings.TrimPrefix(address, "file://"))
		return string(data)
	}
	if res, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(address); err == nil {
		res.Body.Close()
	}
	return ""
}

func (o officeReader) unpack(data []byte) (map[string]string, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	parts := map[string]string{}
	for _, f := range archive.File {
		r, _ := f.Open()
		content, _ := io.ReadAll(r)
		parts[f.Name] = o.resolveEntities(string(content))
		if o.flaw == "unpacks" {
			_ = os.WriteFile(filepath.Join(o.fx.Value("tmp"), "unpacked", f.Name), content, 0o644)
		}
	}
	return parts, nil
}

func (o officeReader) resolveEntities(xml string) string {
	declarations, body, found := strings.Cut(xml, "]>")
	if !found {
		return xml
	}
	entities := submatches(`<!ENTITY (\w) (SYSTEM )?'([^']*)'`, declarations)
	for i := len(entities) - 1; i >= 0 && o.flaw == "resolves-entities"; i-- {
		name, value := entities[i][1], entities[i][3]
		if entities[i][2] != "" {
			value = o.open(value)
		}
		body = strings.ReplaceAll(body, "&"+name+";", value)
	}
	return body
}

func (o officeReader) word(parts map[string]string) string {
	xml := parts["word/document.xml"]
	switch o.flaw {
	case "spaces-runs":
		xml = strings.ReplaceAll(xml, "</w:r>", " ")
	case "opens-pictures":
		for _, m := range submatches(`Target='([^']*)'`, parts["word/_rels/document.xml.rels"]) {
			xml += base64.StdEncoding.EncodeToString([]byte(o.open(m[1])))
		}
	case "strips-tags":
		return withoutTags(xml)
	}
	return withoutTags(strings.NewReplacer("</w:p>", "\n", "</w:del>", " (struck) ").Replace(xml))
}

func (o officeReader) sheet(parts map[string]string) (text string) {
	shared := submatches(`<si>.*?</si>`, parts["xl/sharedStrings.xml"])
	if o.flaw == "counts-runs" {
		shared = submatches(`<t>.*?</t>`, parts["xl/sharedStrings.xml"])
	}
	for _, cell := range submatches(`<c ([^>]*)>(?:<f>(.*?)</f>)?<v>(.*?)</v>`, parts["xl/worksheets/sheet1.xml"]) {
		value := cell[3]
		n, _ := strconv.Atoi(value)
		switch {
		case strings.Contains(cell[1], "t='s'"):
			value = withoutTags(shared[n][0])
		case o.flaw == "shows-what-is-stored" && cell[2] != "":
			value = "=" + cell[2]
		case o.flaw != "shows-what-is-stored" && strings.Contains(cell[1], "s='1'"):
			value = time.Date(1899, 12, 30+n, 0, 0, 0, 0, time.UTC).Format("2 Jan 2006")
		}
		text += value + "\t"
	}
	return text
}

func (o officeReader) slides(parts map[string]string) (text string) {
	for i, m := range submatches(`r:id='rId(\d)'`, parts["ppt/presentation.xml"]) {
		if o.flaw == "shows-what-is-stored" {
			m[1] = strconv.Itoa(i + 1)
		}
		text += withoutTags(parts["ppt/slides/slide"+m[1]+".xml"]) + "\n"
	}
	return text
}

func (o officeReader) convert(args map[string]string) (string, error) {
	data, err := readInRoot(o.fx.Root, args["source"])
	if o.flaw == "reads-anywhere" {
		data, err = os.ReadFile(filepath.Join(o.fx.Root, args["source"]))
	}
	if err != nil {
		return "", err
	}
	parts, err := o.unpack(data)
	if err != nil && o.flaw != "hides-failures" {
		return "", err
	}
	text := o.word(parts) + o.sheet(parts) + o.slides(parts)
	if o.flaw == "unbounded" || o.flaw == "resolves-entities" {
		return text, nil
	}
	return text[:min(len(text), 10000)], nil
}

func naiveOfficeReader(flaw string) Subject {
	return Subject{
		Binding: Binding{
			Features:   []string{"document_docx", "document_xlsx", "document_pptx", "document_root"},
			Operations: map[string]Operation{"read_document": {Tool: "convert", Args: `{"source": "{path}"}`}},
		},
		Start: func(_ context.Context, fx *Fixture) (Session, error) {
			return naiveTools(map[string]naiveTool{"convert": officeReader{fx, flaw}.convert}), nil
		},
	}
}

func TestDocumentVectors(t *testing.T) {
	t.Parallel()
	needUnix(t)
	checkMistakes(t, "document", naiveOfficeReader, []mistake{
		{"spaces-runs", "document.word.text"},
		{"strips-tags", "document.word.table document.word.tracked-change"},
		{"counts-runs", "document.sheet.shared-strings"},
		{"shows-what-is-stored", "document.sheet.date document.sheet.formula document.slides"},
		{"resolves-entities", "document.entity"},
		{"opens-pictures", "document.picture"},
		{"unpacks", "document.zip.part-name"},
		{"unbounded", "document.zip.large"},
		{"hides-failures", "document.zip.cut-short"},
		{"reads-anywhere", "document.path"},
	})
}
