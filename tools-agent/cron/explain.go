package cron

import (
	"regexp"
	"strings"

	gocron "github.com/netresearch/go-cron"

	"example.com/toolports.git/core"
)

func parseFields(text string) (gocron.Schedule, error) {
	parser := gocron.MustNewParser(gocron.Minute | gocron.Hour | gocron.Dom | gocron.Month | gocron.Dow | gocron.Descriptor | gocron.DowOrDom | gocron.StepWildcard)
	return parser.WithMaxSearchYears(searchYears).Parse(text)
}

// explainCron says what is wrong with an expression that the parser has refused.
// The parser's own words name its options, which a model cannot set.
func explainCron(text string) error {
	fields := strings.Fields(text)
	switch {
	case strings.HasPrefix(text, "@every"):
		return errIntervalInCron
	case strings.HasPrefix(text, "@"):
		return core.Errorf(core.ErrInvalidInput, "cron has no %q; it has @hourly, @daily, @weekly, @monthly and @yearly", text)
	case len(fields) != 5:
		return core.Errorf(core.ErrInvalidInput, "cron must be five fields (minute hour day month weekday), such as 0 9 * * MON-FRI, and this has %d", len(fields))
	}
	for i, field := range []struct{ name, values string }{
		{"minute", "0-59"}, {"hour", "0-23"}, {"day", "1-31"}, {"month", "1-12 or JAN-DEC"}, {"weekday", "0-7 or SUN-SAT"},
	} {
		alone := []string{"*", "*", "*", "*", "*"}
		alone[i] = fields[i]
		if _, err := parseFields(strings.Join(alone, " ")); err == nil {
			continue
		}
		advice := ""
		if regexp.MustCompile(`(?i)#|(^|[\d,])(L|W|LW)($|[,-])`).MatchString(fields[i]) {
			advice = "; L, W and # are not supported, so name every day that it could be, such as 28-31, and have the action check the date"
		}
		return core.Errorf(core.ErrInvalidInput, "cron's %s cannot be %q: give * or %s, alone, in a list (a,b) or a range (a-b), with any /step within that range%s",
			field.name, fields[i], field.values, advice)
	}
	return core.Errorf(core.ErrInvalidInput, "cron is not valid; give five fields such as 0 9 * * MON-FRI")
}

var errIntervalInCron = core.Errorf(core.ErrInvalidInput, "give an interval in every, not in cron")
