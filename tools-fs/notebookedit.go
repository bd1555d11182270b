package fstools

import (
	"encoding/json"
	"strings"
)

// notebookNotes says so if a change leaves a notebook invalid.
func notebookNotes(path string, _, after []byte) []string {
	if !strings.HasSuffix(path, ".ipynb") || json.Valid(after) {
		return nil
	}
	return []string{"the notebook is no longer valid JSON"}
}
