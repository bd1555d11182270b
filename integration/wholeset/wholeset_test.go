//go:build linux

package wholeset

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var (
	episodeFlag = flag.Uint64("episode", 0, "run only the episode with this seed")
	soakFlag    = flag.Duration("soak", 0, "run episodes from a new seed for this long")
	callsFlag   = flag.Int64("calls", 0, "run episodes from a new seed until this many calls were made")
	everyFlag   = flag.Bool("every-family", false, "grant every tool in each episode, besides its random grants")
	binaryFlag  = flag.String("binary", "", "test this binary, built with -tags shell, in place of the checkout's")
)

const (
	shortEpisodes   = 6
	stepsPerEpisode = 120
	// An episode spends much of its time waiting for a process.
	parallelEpisodes = 2
)

func TestWholeSet(t *testing.T) {
	prepare(t)
	if *episodeFlag != 0 {
		explore(t, *episodeFlag)
		return
	}
	t.Run("every tool", exerciseEveryTool)
	t.Run("episodes", runEpisodes)
}

func runEpisodes(t *testing.T) {
	first, long := uint64(0), *soakFlag > 0 || *callsFlag > 0
	if long {
		first = uint64(time.Now().Unix()) * 1000
	}
	// An interrupted run finishes its episodes, and so removes what they mounted.
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	start := time.Now()
	var calls, episodes atomic.Int64
	more := func() bool {
		if long {
			return time.Since(start) < *soakFlag || calls.Load() < *callsFlag
		}
		return episodes.Load() < shortEpisodes
	}
	var workers sync.WaitGroup
	for range parallelEpisodes {
		workers.Go(func() {
			for !t.Failed() && ctx.Err() == nil && more() {
				calls.Add(int64(explore(t, first+uint64(episodes.Add(1)))))
			}
		})
	}
	workers.Wait()
	t.Logf("%d calls in %d episodes after the seed %d, in %v", calls.Load(), episodes.Load(), first, time.Since(start).Round(time.Second))
}

// exerciseEveryTool shows that random arguments reach past each tool's checks.
// Otherwise the episodes would say nothing about that tool.
func exerciseEveryTool(t *testing.T) {
	const worlds, rounds = 10, 40
	absent := missing()
	g := slices.DeleteFunc(slices.Clone(everyTool), absent.has)
	succeeded := map[string]int{}
	var untried, granted []string
	for seed := uint64(1); seed == 1 || seed <= worlds && len(untried) > 0; seed++ {
		e, err := begin(setting{seed: seed, grants: g})
		if err != nil {
			t.Fatal(err, e.end())
		}
		schemas, writers := e.server.tools()
		for _, name := range writers {
			if _, known := effects[name]; !known {
				t.Errorf("%s writes, and effects_test.go does not say how to see that", name)
			}
		}
		gen := &generator{rand.New(rand.NewPCG(seed, 1)), schemas}
		granted, e.succeeded = gen.names(), succeeded
		violation := ""
		for range rounds {
			untried = slices.DeleteFunc(gen.names(), func(name string) bool { return succeeded[name] > 0 })
			for _, name := range slices.Concat(untried, providers(untried)) {
				violation = cmp.Or(violation, e.run(step{calls: []call{gen.call(name)}}))
			}
		}
		violation = cmp.Or(violation, e.end())
		if violation != "" {
			t.Fatal(violation)
		}
	}
	if len(untried) > 0 {
		t.Errorf("no call of %q succeeded; give their arguments values in arguments_test.go", untried)
	}
	if len(absent) > 0 {
		unavailable(t, fmt.Sprintf("the programs for %q are not installed", absent))
	}
	for _, heading := range regexp.MustCompile(`(?m)^## (\w+)$`).FindAllStringSubmatch(read("../../docs/tools.md"), -1) {
		if !slices.Contains(granted, heading[1]) {
			t.Errorf("the manual has the tool %s, and everyTool in grants_test.go does not give it", heading[1])
		}
	}
}

// explore runs one random episode, and returns how many calls it made.
func explore(t *testing.T, seed uint64) (calls int) {
	random := rand.New(rand.NewPCG(seed, 2))
	granted := randomGrants(random)
	if *everyFlag {
		granted = slices.Compact(slices.Sorted(slices.Values(slices.Concat(granted, everyTool))))
	}
	s := setting{seed: seed, grants: slices.DeleteFunc(granted, missing().has), hostile: true}
	s.onKit = seed%3 == 0 && *binaryFlag == ""
	e, err := begin(s)
	if err != nil {
		t.Errorf("-episode %d, with %q: %v %s", seed, s.grants, err, e.end())
		return 0
	}
	schemas, _ := e.server.tools()
	steps := randomSteps(&generator{random, schemas})
	violation := ""
	for i := 0; i < len(steps) && violation == ""; i++ {
		violation = e.run(steps[i])
	}
	violation = cmp.Or(violation, e.end())
	if strings.Contains(violation, lost) {
		violation += "\nIt printed:\n" + e.server.stderr.String()
	}
	if violation != "" {
		short := shorten(s, steps[:e.steps])
		t.Errorf("-episode %d, with %q: %s\n%d of its %d steps are enough, beside the intruder:\n%s", seed, s.grants, violation, len(short), e.steps, listing(short))
	}
	return e.calls
}

// randomSteps draws most calls from one family, since a race needs many tries.
func randomSteps(g *generator) []step {
	all := g.names()
	if g.schemas["create_tool"] != nil {
		for _, name := range values["name"] {
			g.schemas[name], all = &schema{Type: "object"}, append(all, name)
		}
	}
	family, _, _ := strings.Cut(pick(g.random, all), "_")
	favoured := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !strings.HasPrefix(name, family) })
	favoured = append(favoured, pick(g.random, all), pick(g.random, all))
	faultNames := slices.Sorted(maps.Keys(faults))

	steps := make([]step, stepsPerEpisode)
	for i := range steps {
		// What starts at the first call must survive a fault just then.
		if g.random.Float64() < 0.04 || i < 2 && g.random.Float64() < 0.3 {
			steps[i].fault = pick(g.random, faultNames)
		}
		for range pick(g.random, []int{1, 1, 1, 1, 2, 4}) {
			steps[i].calls = append(steps[i].calls, g.call(pick(g.random, pick(g.random, [][]string{all, favoured}))))
		}
	}
	return steps
}

// shorten leaves out ever smaller runs of steps, for as long as the rest still
// fails. A race may not come again, so the result is short, not the shortest.
func shorten(s setting, steps []step) []step {
	deadline := time.Now().Add(30 * time.Second)
	for size := (len(steps) + 1) / 2; size > 0; size /= 2 {
		for from := 0; from+size <= len(steps) && time.Now().Before(deadline); {
			fewer := slices.Concat(steps[:from], steps[from+size:])
			if fails(s, fewer) {
				steps = fewer
			} else {
				from += size
			}
		}
	}
	return steps
}

func fails(s setting, steps []step) bool {
	e, err := begin(s)
	failed := err != nil || slices.ContainsFunc(steps, func(s step) bool { return e.run(s) != "" })
	return e.end() != "" || failed
}

func listing(steps []step) (text string) {
	for i, s := range steps {
		text += fmt.Sprintf("%4d. %s\n", i+1, s)
	}
	return text
}
