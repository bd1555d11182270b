package confine

import (
	"strconv"
	"strings"
)

// firstTemp is where new content waits for its rename. The files of a batch, and its
// journal, have this name with a number. The folder's lock allows
// one writer at a time, so the names need not be random.
//
// The sandbox's scan must leave these names uncovered: keep isStaged, in
// tools-exec/internal/mask, in step.
const firstTemp = ".toolports-tmp"

// tempName returns a folder's temporary name with this number, from 0.
func tempName(number int) string {
	if number == 0 {
		return firstTemp
	}
	return firstTemp + "-" + strconv.Itoa(number)
}

func isTemp(name string) bool {
	digits, numbered := strings.CutPrefix(name, firstTemp+"-")
	return name == firstTemp || numbered && digits != "" && strings.Trim(digits, "0123456789") == ""
}

// clearTemp removes what a crashed write of one file left in a locked folder.
func (d *Dir) clearTemp() { _ = d.h.remove(firstTemp, false) }
