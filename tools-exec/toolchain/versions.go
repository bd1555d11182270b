package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// newest returns the folders that match a glob from the home folder, the highest version first.
func (f *finder) newest(glob string) []string { return newestIn(f.home, glob) }

func newestIn(dir, glob string) []string {
	paths := globIn(dir, glob)
	slices.SortFunc(paths, func(a, b string) int { return slices.Compare(numbersIn(b), numbersIn(a)) })
	return paths
}

// globIn takes dir as it is, whatever characters it has.
func globIn(dir, glob string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), glob) // the globs are well formed
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}

func numbersIn(path string) (numbers []int) {
	for _, digits := range regexp.MustCompile(`\d+`).FindAllString(path, -1) {
		n, _ := strconv.Atoi(digits) // one that is too long counts as the highest
		numbers = append(numbers, n)
	}
	return numbers
}
