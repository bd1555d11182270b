// Package zone finds time zones by the names that a model gives.
package zone

import (
	"time"

	"example.com/toolports.git/core"
)

// Layout shows a time with its weekday and offset.
const Layout = "Mon 2006-01-02 15:04:05 -07:00"

// Load returns the IANA zone of that name. "Local" is refused, because it means
// something else on each host.
func Load(name string) (*time.Location, error) {
	if len(name) <= 64 && name != "Local" && name != "localtime" {
		if loc, err := time.LoadLocation(name); err == nil {
			return loc, nil
		}
	}
	return nil, core.Errorf(core.ErrInvalidInput, "there is no time zone %q; give an IANA name such as Europe/Paris or UTC", core.Clip(name, 64))
}
