package cells

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/toolports.git/tools-db/dbtest"
)

// writingCell adds three lines to a ledger, by an edit that doubles if it is repeated. Its
// state depends on chance, the clock, what it read, and the order in which reads ended.
func writingCell(n int) string {
	return fmt.Sprintf(`
		var steps = steps ?? []
		steps.push("began %[1]d at " + Date.now())
		await Promise.all(["read_file", "list_dir"].map(async (tool) => steps.push(tool + (await tools[tool]({path: "."})).text.length)))
		for (const part of "abc") {
			const line = "%[1]d" + part + " " + Math.random()
			await tools.edit_file({path: "ledger", old_string: "END", new_string: line + "\nEND"})
			steps.push(line, (await tools.read_file({path: "ledger"})).data.size)
		}
		steps`, n)
}

// stateIn returns the value of steps that a reply shows.
func stateIn(t *testing.T, reply string) (steps []any) {
	t.Helper()
	line := regexp.MustCompile(`(?m)^\["began.*\]$`).FindString(reply)
	if err := json.Unmarshal([]byte(line), &steps); err != nil {
		t.Fatalf("no state in %q", reply)
	}
	return steps
}

// A crashSeries is one workspace and store, whose server is killed again and again.
type crashSeries struct {
	t      *testing.T
	ledger string
	flags  []string
	server *server
	// state is the last that a reply showed.
	state []any
}

func TestKillDuringCellsThatWrite(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(t *testing.T, newStore func(*testing.T) string) {
		// A restart replays all of its series' cells, so short series cost less.
		const series, killsEach = 20, 5
		stream := uint64(crc32.ChecksumIEEE([]byte(t.Name()))) // each store has moments of its own
		var mu sync.Mutex
		outcomes := map[string]int{}
		t.Run("seed", func(t *testing.T) {
			for seed := range uint64(series) {
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					t.Parallel()
					root, random := folder(t, "ledger=END\n"), rand.New(rand.NewPCG(seed, stream))
					c := &crashSeries{t: t, ledger: filepath.Join(root, "ledger")}
					c.flags = []string{"--root", root, "--write", "--eval", "js", "--state", newStore(t)}
					c.server = serve(t, c.flags...)
					c.server.eval("", "1")
					for kill := range killsEach {
						outcome := c.crashOnce(2*kill, random.Float64())
						mu.Lock()
						outcomes[outcome]++
						mu.Unlock()
					}
				})
			}
		})
		t.Logf("the kills came: %v", outcomes)
		if outcomes["among its writes"] < series*killsEach/10 {
			t.Errorf("too few kills came among a cell's writes to show anything")
		}
	})
}

// onEachStore runs a test on SQLite and on PostgreSQL. NewStore returns a value for --state.
// The stores of one PostgreSQL server are one, in which workspaces are kept apart by their roots.
func onEachStore(t *testing.T, test func(t *testing.T, newStore func(*testing.T) string)) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, func(t *testing.T) string { return filepath.Join(t.TempDir(), "state.db") })
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		address := dbtest.Postgres(t).URL(dbtest.Admin, "", "postgres")
		test(t, func(*testing.T) string { return address })
	})
}

// crashOnce runs cell n whole, to learn how long one takes, and kills the server at some
// fraction of the next. It says where that turned out to be.
func (c *crashSeries) crashOnce(n int, fraction float64) (outcome string) {
	t := c.t
	began := time.Now()
	c.state = stateIn(t, c.server.eval(fmt.Sprint(n), writingCell(n)))
	moment := time.Duration(1.1 * fraction * float64(time.Since(began)))
	n++
	replied := make(chan string)
	go func() { replied <- c.server.eval(fmt.Sprint(n), writingCell(n)) }()
	time.Sleep(moment)
	c.server.kill()
	if reply := <-replied; reply != "" {
		c.state = stateIn(t, reply)
	}

	c.server = serve(t, c.flags...)
	reply := c.server.eval("", "steps")
	restored, written := stateIn(t, reply), c.linesOf(n)
	if strings.Contains(reply, "NOT restored") || len(restored) < len(c.state) || !slices.Equal(restored[:len(c.state)], c.state) {
		t.Fatalf("the state was\n%v\nand is now\n%s", c.state, reply)
	}
	isKept := slices.ContainsFunc(restored, func(step any) bool { return strings.HasPrefix(fmt.Sprint(step), fmt.Sprintf("began %d ", n)) })
	switch {
	case isKept:
		outcome = "after the cell"
		if len(written) != 3 || slices.ContainsFunc(written, func(line string) bool { return !slices.Contains(restored, any(line)) }) {
			t.Fatalf("cell %d wrote %q, and was restored as\n%s", n, written, reply)
		}
	case strings.Contains(reply, "- edit_file"):
		outcome = "among its writes"
		done, unknown := strings.Count(reply, "}: done"), strings.Count(reply, "}: unknown")
		if len(written) < done || len(written) > done+unknown || unknown > 1 {
			t.Fatalf("cell %d wrote %q, and the reply is\n%s", n, written, reply)
		}
	case len(written) > 0:
		t.Fatalf("cell %d wrote %q, and the reply does not say so:\n%s", n, written, reply)
	default:
		outcome = "before its writes"
	}

	// A client that never got its answer asks again.
	c.server.eval(fmt.Sprint(n), writingCell(n))
	for earlier := range n + 1 {
		c.linesOf(earlier)
	}
	return outcome
}

// linesOf returns what a cell has written, and fails if any write is there twice.
func (c *crashSeries) linesOf(n int) []string {
	lines := regexp.MustCompile(fmt.Sprintf(`(?m)^%d[abc] .*$`, n)).FindAllString(string(must(os.ReadFile(c.ledger))), -1)
	for i, line := range lines {
		if i > 2 || !strings.HasPrefix(line, fmt.Sprintf("%d%c ", n, "abc"[i])) {
			c.t.Fatalf("an effect was doubled: %q", lines)
		}
	}
	return lines
}

func TestReplicasTakeTurns(t *testing.T) {
	t.Parallel()
	onEachStore(t, replicasTakeTurns)
}

func replicasTakeTurns(t *testing.T, newStore func(*testing.T) string) {
	flags := []string{"--eval", "js", "--conversation", "chat", "--state", newStore(t)}
	replicas := []*server{serve(t, append(flags, "--root", t.TempDir())...), serve(t, append(flags, "--root", t.TempDir())...)}
	var all sync.WaitGroup
	ran := make([]int, len(replicas))
	for i, replica := range replicas {
		all.Go(func() {
			for range 10 {
				reply := replica.eval("", `var n = n ?? 0; { const old = n; await tools.list_dir(); n = old + 1 }`)
				if strings.Contains(reply, "list_dir 1]") {
					ran[i]++
				} else if !strings.HasPrefix(reply, "conflict: ") {
					t.Errorf("got %q", reply)
				}
			}
		})
	}
	all.Wait()
	if ran[0]+ran[1] < 10 {
		t.Errorf("only %v cells ran", ran)
	}
	for _, replica := range replicas {
		wantWords(t, replica.eval("", `"n is " + n`), fmt.Sprintf("n is %d\n", ran[0]+ran[1]))
	}
}

func TestABusyInterpreterEndsWithItsServer(t *testing.T) {
	t.Parallel()
	needPython(t)
	for language, loop := range map[string]string{"js": "for (;;) {}", "python": "sum(range(10**15))"} {
		root := t.TempDir()
		s := serve(t, "--root", root, "--write", "--eval", language)
		go s.eval("", "await tools.write_file({'path': 'began', 'content': ''})\n"+loop)
		eventually(t, "the cell began", func() bool { return exists(filepath.Join(root, "began")) })
		family := descendants(fmt.Sprint(s.process.Pid))
		if len(family) == 0 {
			t.Fatal("the server has no child")
		}
		s.kill()
		eventually(t, "its interpreter ended", func() bool {
			return !slices.ContainsFunc(family, func(pid string) bool { return exists("/proc/" + pid + "/exe") })
		})
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func descendants(pid string) (all []string) {
	for _, list := range must(filepath.Glob("/proc/" + pid + "/task/*/children")) {
		children, _ := os.ReadFile(list) // a thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			all = append(append(all, child), descendants(child)...)
		}
	}
	return all
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never came to pass: %s", what)
		}
	}
}

// BenchmarkCell times a cell as an MCP client sees it.
func BenchmarkCell(b *testing.B) {
	for _, name := range []string{"js", "js with a store", "python"} {
		flags := func() []string {
			language, store, _ := strings.Cut(name, " ")
			flags := []string{"--root", b.TempDir(), "--eval", language}
			if store != "" {
				flags = append(flags, "--state", filepath.Join(b.TempDir(), "state.db"))
			}
			return flags
		}
		b.Run(name+"/first", func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				s := serve(b, flags()...)
				b.StartTimer()
				wantWords(b, s.eval("", "1 + 1"), "2\n")
				b.StopTimer()
				s.session.Close()
				b.StartTimer()
			}
		})
		b.Run(name+"/warm", func(b *testing.B) {
			s := serve(b, flags()...)
			s.eval("", "n = 1")
			for b.Loop() {
				wantWords(b, s.eval("", "n + 1"), "2\n")
			}
		})
	}
}
