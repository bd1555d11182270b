package cron

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestRunsAcrossClockChanges(t *testing.T) {
	for _, c := range []struct{ zone, cron, after, want string }{
		{"America/New_York", "30 2 * * *", "2027-03-13T12:00:00Z", "03-14 03:00 -0400, 03-15 02:30 -0400"},
		{"America/New_York", "0,30 2,3 * * *", "2027-03-13T12:00:00Z", "03-14 03:00 -0400, 03-14 03:30 -0400, 03-15 02:00 -0400"},
		{"America/New_York", "30 1 * * *", "2027-11-06T12:00:00Z", "11-07 01:30 -0400, 11-08 01:30 -0500"},
		{"America/New_York", "30 * * * *", "2027-11-07T05:00:00Z", "11-07 01:30 -0400, 11-07 01:30 -0500, 11-07 02:30 -0500"},
		{"America/New_York", "30 * * * *", "2027-03-14T06:00:00Z", "03-14 01:30 -0500, 03-14 03:30 -0400"},
		{"Australia/Lord_Howe", "15 2 * * *", "2027-10-02T00:00:00Z", "10-03 02:30 +1100, 10-04 02:15 +1100"},
		{"America/Santiago", "@daily", "2027-09-04T12:00:00Z", "09-05 01:00 -0300, 09-06 00:00 -0300"},
		{"Europe/Paris", "0 9 * * *", "2040-12-30T12:00:00Z", "12-31 09:00 +0100, 01-01 09:00 +0100"},
		{"Europe/Paris", "0 0 29 2 *", "2097-01-01T00:00:00Z", "02-29 00:00 +0100"},
		{"UTC", "0 0 13 * FRI", "2027-01-07T00:00:00Z", "01-08 00:00 +0000, 01-13 00:00 +0000"},
	} {
		next, err := Spec{Cron: c.cron, Timezone: c.zone}.timing(time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		at, _ := time.Parse(time.RFC3339, c.after)
		got := strings.Split(c.want, ", ")
		for i := range got {
			at = next(at)
			got[i] = at.Format("01-02 15:04 -0700")
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.cron, c.zone, got, c.want)
		}
	}
}

// Whatever the zone does, a daily schedule runs once on each day.
func TestDailyMeansOnceADay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"Europe/London", "Europe/Dublin", "America/Havana", "Africa/Casablanca", "Antarctica/Troll", "Pacific/Chatham", "Asia/Kolkata"} {
		for hour := range 4 {
			next, err := Spec{Cron: time.Date(0, 1, 1, hour, random.IntN(60), 0, 0, time.UTC).Format("4 15 * * *"), Timezone: zone}.timing(time.Time{})
			if err != nil {
				t.Fatal(err)
			}
			at := next(time.Date(2027+random.IntN(20), 1, 1, 0, 0, 0, 0, time.UTC))
			for range 800 {
				want := time.Date(at.Year(), at.Month(), at.Day()+1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
				at = next(at)
				if at.Format(time.DateOnly) != want {
					t.Fatalf("%s at hour %d: got %v, want a run on %s", zone, hour, at, want)
				}
			}
		}
	}
}

func FuzzTiming(f *testing.F) {
	f.Add("*/5 1-3 * * MON", "", "")
	f.Add("", "1d12h", "")
	f.Add("", "", "2030-01-31 09:00")
	now := time.Date(2027, 3, 28, 0, 59, 59, 5, time.UTC)
	f.Fuzz(func(t *testing.T, cron, every, at string) {
		if next, err := (Spec{Cron: cron, Every: every, At: at, Timezone: "Europe/Paris"}).timing(now); err == nil {
			if run := next(now); !run.IsZero() && !run.After(now) {
				t.Errorf("the next run is %v", run)
			}
		}
	})
}
