package integration

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	markdownCode    = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	markdownSpan    = regexp.MustCompile("`[^`\n]*`")
	markdownLink    = regexp.MustCompile(`\]\(([^):]+)\)`) // an address with a scheme is not ours to check
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchors    = regexp.MustCompile(`[^\w -]`)
)

// hasAnchor reports whether a page has a heading that GitHub gives this anchor.
func hasAnchor(page []byte, anchor string) bool {
	for _, heading := range markdownHeading.FindAllSubmatch(markdownCode.ReplaceAll(page, nil), -1) {
		words := notInAnchors.ReplaceAllString(strings.ToLower(string(heading[1])), "")
		if strings.ReplaceAll(words, " ", "-") == anchor {
			return true
		}
	}
	return false
}

func checkLinks(t *testing.T, path string) (links int) {
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose := markdownSpan.ReplaceAll(markdownCode.ReplaceAll(page, nil), nil)
	for _, link := range markdownLink.FindAllSubmatch(prose, -1) {
		links++
		file, anchor, _ := strings.Cut(string(link[1]), "#")
		target := path
		if file != "" {
			target = filepath.Join(filepath.Dir(path), file)
		}
		info, err := os.Stat(target)
		if err != nil {
			t.Errorf("%s: %v", path, err)
			continue
		}
		if info.IsDir() {
			target = filepath.Join(target, "README.md")
		}
		text, _ := os.ReadFile(target) // what is missing has no anchor
		if anchor != "" && !hasAnchor(text, anchor) {
			t.Errorf("%s: %s has no heading for #%s", path, target, anchor)
		}
	}
	return links
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	links := 0
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != ".." && (entry.Name()[0] == '.' || entry.Name() == "testdata" || entry.Name() == "dist"):
			return fs.SkipDir
		case strings.HasSuffix(path, ".md"):
			links += checkLinks(t, path)
		}
		return nil
	})
	if err != nil || links == 0 {
		t.Errorf("%d links were checked: %v", links, err)
	}
}
