package confine

import (
	"strconv"
	"strings"
)

// firstTemp is where new content waits for its rename. More files of the same
// folder wait under this name with "-1", "-2" and so on. The folder's lock allows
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

// clearTemps removes what a crashed write left in a locked folder. A write takes
// the numbers upwards and frees them downwards, so it leaves no gap.
func (d *Dir) clearTemps() {
	number := 0
	for d.h.remove(tempName(number), false) == nil {
		number++
	}
}
