package fstools_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

func TestGrepGivesAProgramWholeLines(t *testing.T) {
	dir, record := t.TempDir(), `{"pad": "`+strings.Repeat("é", 5000)+`", "level": "error"}`
	if err := os.WriteFile(filepath.Join(dir, "log"), []byte(record+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	files, err := fstools.New(dir, fstools.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	set, _ := core.NewToolset(core.Options{}, files.Tools())
	for _, input := range []string{`{"pattern": "error"}`, `{"pattern": "error", "multiline": true}`} {
		for limit, whole := range map[int]bool{0: false, 1 << 20: true} {
			res, err := set.Call(t.Context(), core.Call{Tool: "grep", Input: []byte(input), MaxOutputBytes: limit})
			if err != nil || (res.Data.(*fstools.Matches).Matches[0].Text == record) != whole {
				t.Errorf("%s with the limit %d: %.100s", input, limit, res.Text)
			}
		}
	}
}
