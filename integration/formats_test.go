package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
)

// Each decoder is tested in its own package. Here they stand in kit's order, with the real SQL engine.
func TestFormatsAsFilesAndAsDownloads(t *testing.T) {
	const root = "../tools-fs"
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	defer server.Close()
	web := kit.Web{Get: true, AllowAddrs: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
	k, err := kit.Open(t.Context(), kit.Config{Root: root, Web: web})
	if err != nil {
		t.Fatal(err)
	}
	defer k.Close()
	const february = `"query": "SELECT min(Code), sum(Units) FROM t WHERE Day BETWEEN '2024-02-01' AND '2024-02-29'"`
	for _, c := range []struct {
		name, selectors, want string
		images                int
	}{
		{"office/testdata/report.docx", "", "# Water works review", 0},
		{"office/testdata/report.docx", `"view": "raw"`, "word/document.xml", 0},
		{"office/testdata/report.docx", `"entry": "word/media/image1.png"`, "", 1},
		{"office/testdata/deck.odp", `"pages": "3"`, "Mention the filters log", 0},
		{"office/testdata/sales.xlsx", february, "\n00148,77\n", 0},
		{"office/testdata/sales.ods", february, "\n00148,77\n", 0},
		{"office/testdata/sales.xlsx", `"entry": "Stock", "query": "SELECT sum(Count) FROM t"`, "\n280\n", 0},
		{"notebook/testdata/analysis.ipynb", "", "cells", 0},
		{"notebook/testdata/analysis.ipynb", `"query": "[.nbformat]"`, "\n[4]", 0},
		{"notebook/testdata/analysis.ipynb", `"view": "raw"`, `"cell_type"`, 0},
		{"notebook/testdata/analysis.ipynb", `"view": "image", "limit": 1`, "", 1},
		{"picture/testdata/plain.bmp", `"region": "0,0,8,8"`, "", 1},
	} {
		for _, place := range []string{"", server.URL + "/"} {
			input := strings.TrimSuffix(fmt.Sprintf(`{"path": %q, %s`, place+c.name, c.selectors), ", ") + "}"
			res, err := k.Toolset().Call(t.Context(), core.Call{Tool: "read_file", Input: []byte(input)})
			if err != nil || !strings.Contains(res.Text, c.want) || len(res.Images) != c.images {
				t.Errorf("%s: %v, %d images\n%.600s", input, err, len(res.Images), res.Text)
			}
		}
	}
}
