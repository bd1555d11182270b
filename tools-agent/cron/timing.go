package cron

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	gocron "github.com/netresearch/go-cron"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/zone"
)

const (
	maxTiming   = 200 // bytes
	maxInterval = 10 * 365 * 24 * time.Hour
	// searchYears spans the eight years between two 29ths of February.
	searchYears = 9
	everyHour   = 1<<24 - 1
)

// A timing returns the first run after a time, or zero if there is none.
type timing func(after time.Time) time.Time

// timing reads a spec. Intervals count from created.
func (s Spec) timing(created time.Time) (timing, error) {
	loc, err := zone.Load(s.Timezone)
	if err != nil {
		return nil, err
	}
	given := s.Cron + s.Every + s.At
	switch {
	case given == "" || given != cmp.Or(s.Cron, s.Every, s.At):
		return nil, core.Errorf(core.ErrInvalidInput, "give exactly one of cron, every and at")
	case len(given) > maxTiming:
		return nil, core.Errorf(core.ErrTooLarge, "the schedule has %d bytes, and the limit is %d", len(given), maxTiming)
	case s.Cron != "":
		return parseCron(s.Cron, loc)
	case s.Every != "":
		every, err := parseInterval(s.Every)
		return func(after time.Time) time.Time {
			return created.Add(max(after.Sub(created), 0).Truncate(every) + every).In(loc)
		}, err
	}
	at, err := parseTime(s.At, loc)
	return func(after time.Time) time.Time {
		if at.After(after) {
			return at.In(loc)
		}
		return time.Time{}
	}, err
}

func parseInterval(text string) (time.Duration, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	hours := regexp.MustCompile(`^\d{1,4}d`).ReplaceAllStringFunc(text, func(days string) string {
		n, _ := strconv.Atoi(strings.TrimSuffix(days, "d")) // it is digits
		return strconv.Itoa(24*n) + "h"
	})
	every, err := time.ParseDuration(hours)
	if err != nil || every <= 0 || every > maxInterval {
		return 0, core.Errorf(core.ErrInvalidInput, "every must be an interval such as 15m, 1h30m or 2d, of ten years at most")
	}
	return every, nil
}

// parseTime takes the first of a local time that happens twice.
func parseTime(text string, loc *time.Location) (time.Time, error) {
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.Parse(layout+"Z07:00", text); err == nil && at.Year() < 9999 {
			return at, nil
		}
		wall, err := time.Parse(layout, text)
		if err != nil || wall.Year() == 9999 {
			continue
		}
		for _, near := range []time.Duration{-24 * time.Hour, 0, 24 * time.Hour} {
			shift := offset(wall.Add(near), loc)
			if at := wall.Add(-shift); offset(at, loc) == shift {
				return at, nil
			}
		}
		return time.Time{}, core.Errorf(core.ErrInvalidInput, "the clocks in %s skip %s; choose another time", loc, text)
	}
	return time.Time{}, core.Errorf(core.ErrInvalidInput, "at must be a time such as 2030-01-31T09:00, with an offset or in timezone")
}

func offset(t time.Time, loc *time.Location) time.Duration {
	_, seconds := t.In(loc).Zone()
	return time.Duration(seconds) * time.Second
}

func parseCron(text string, loc *time.Location) (timing, error) {
	if strings.Contains(text, "=") {
		return nil, core.Errorf(core.ErrInvalidInput, "give the zone in timezone, not in cron")
	}
	parsed, err := parseFields(text)
	if err != nil {
		return nil, explainCron(text)
	}
	spec, ok := parsed.(*gocron.SpecSchedule)
	if !ok {
		return nil, errIntervalInCron
	}
	spec.Location = time.UTC
	return wallClock{spec: spec, loc: loc, fixed: spec.Hour&everyHour != everyHour}.next, nil
}

// A wallClock is a cron expression in a zone. The library only matches readings
// of a clock that never changes, and the changes are dealt with here.
//
// An expression for every hour follows the time that passes. One for fixed hours
// runs once for each reading: as the clocks jump if they skip it, and the first
// time if they repeat it.
type wallClock struct {
	spec  *gocron.SpecSchedule
	loc   *time.Location
	fixed bool
}

func (w wallClock) next(after time.Time) time.Time {
	// Each turn looks from one second on, up to the zone's next change.
	for from := after.Truncate(time.Second).Add(time.Second).In(w.loc); ; {
		shift := offset(from, w.loc)
		start, end := from.ZoneBounds()
		if !end.IsZero() && !end.After(from) { // the last day of a leap year, in a zone given by a rule
			end = from.Add(time.Hour)
		}
		if w.fixed && !start.IsZero() {
			jump := shift - offset(start.Add(-time.Second), w.loc)
			if jump > 0 && from.Equal(start) {
				if skipped := w.match(start, shift-jump); !skipped.IsZero() && skipped.Before(start.Add(jump)) {
					return start
				}
			}
			if repeated := start.Add(-jump); from.Before(repeated) {
				from = repeated
			}
		}
		if run := w.match(from, shift); run.IsZero() || end.IsZero() || run.Before(end) {
			return run
		}
		from = end
	}
}

// match returns the first match at or after from, were the offset never to change.
func (w wallClock) match(from time.Time, shift time.Duration) time.Time {
	reading := w.spec.Next(from.UTC().Add(shift - time.Second))
	if reading.IsZero() {
		return reading
	}
	return reading.Add(-shift).In(w.loc)
}
