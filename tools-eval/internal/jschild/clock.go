package jschild

import (
	"time"

	"example.com/toolports.git/tools-eval/internal/kernel"
)

// A clock notes what one cell reads from it, and can give the same readings again.
type clock struct {
	// script is what a replayed cell has still to read.
	script []kernel.Reading
	read   []kernel.Reading
}

// now gives the real time once the script is used up. The host then sees that the
// readings differ.
func (c *clock) now() int64 {
	now := time.Now().UnixMilli()
	if len(c.script) > 0 {
		now = c.script[0][0]
		c.script[0][1]--
		if c.script[0][1] <= 0 {
			c.script = c.script[1:]
		}
	}
	last := len(c.read) - 1
	if last >= 0 && c.read[last][0] == now {
		c.read[last][1]++
	} else {
		c.read = append(c.read, kernel.Reading{now, 1})
	}
	return now
}
