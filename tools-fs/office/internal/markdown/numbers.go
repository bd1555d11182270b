package markdown

import (
	"fmt"
	"strconv"
	"strings"
)

// Levels is how deep a list may go.
const Levels = 10

// Bullet is the label of an item that has no number.
const Bullet = "-"

// A Counter numbers the items of one list.
type Counter struct {
	values  [Levels]int
	started [Levels]bool
}

// Count counts an item at a level from 0. The first one gets the number start.
func (c *Counter) Count(level, start int) {
	if c.started[level] {
		c.values[level]++
	} else {
		c.values[level] = start
	}
	c.started[level] = true
}

// Restart makes the next item of a level its first.
func (c *Counter) Restart(level int) { c.started[level] = false }

// RestartBelow restarts every deeper level.
func (c *Counter) RestartBelow(level int) { clear(c.started[level+1:]) }

// Value is the number of the last item of a level, or start if it has had none.
func (c *Counter) Value(level, start int) int {
	if !c.started[level] {
		return start
	}
	return c.values[level]
}

// Numeral writes a number in the system whose first is "a", "A", "i", "I" or "01".
// Any other system is written in digits.
func Numeral(n int, system string) string {
	const lastRoman, lastLettered = 3999, 26 * 10
	switch {
	case system == "A" || system == "I":
		return strings.ToUpper(Numeral(n, strings.ToLower(system)))
	case system == "a" && n >= 1 && n <= lastLettered: // after z come aa and bb
		return strings.Repeat(string(rune('a'+(n-1)%26)), (n-1)/26+1)
	case system == "i" && n >= 1 && n <= lastRoman:
		return roman(n)
	case system == "01":
		return fmt.Sprintf("%02d", n)
	}
	return strconv.Itoa(n)
}

func roman(n int) string {
	symbols := strings.Fields("m cm d cd c xc l xl x ix v iv i")
	var out strings.Builder
	for i, value := range []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		out.WriteString(strings.Repeat(symbols[i], n/value))
		n %= value
	}
	return out.String()
}
