package cells

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"example.com/toolports.git/kit"
)

// A meter adds up what a model writes and reads for some calls.
type meter struct {
	host
	calls, sent, received int
}

func (m *meter) call(tool string, input object) (text string, data object) {
	res := m.host.call(tool, input)
	m.calls++
	m.sent += len(must(json.Marshal(input)))
	m.received += len(res.Text)
	check(m.t, json.Unmarshal(must(json.Marshal(res.Data)), &data))
	return res.Text, data
}

// grep pages through a search, and returns the lines that match.
func (m *meter) grep(input object) (lines []string) {
	for {
		_, data := m.call("grep", input)
		for _, match := range data["matches"].([]any) {
			lines = append(lines, match.(object)["text"].(string))
		}
		if data["next_offset"] == nil {
			return lines
		}
		input["offset"] = data["next_offset"]
	}
}

// compare does one task both ways. Plain makes the narrowest calls that give a model all
// that it needs, and works out the answer that the model would have to.
func compare(t *testing.T, config kit.Config, code string, plain func(*meter) map[string]int) {
	config.Eval.Languages = []string{"js"}
	h := open(t, config)
	byCalls, byCell := &meter{host: h}, &meter{host: h}
	totals := plain(byCalls)
	reply, data := byCell.call("eval", object{"code": code, "timeout_seconds": 300})
	var answer [][2]any
	if err := json.Unmarshal([]byte(fmt.Sprint(data["value"])), &answer); err != nil || len(answer) != 5 {
		t.Fatalf("the cell gave %s", reply)
	}
	for _, row := range answer {
		if want := totals[row[0].(string)]; row[1] != float64(want) {
			t.Errorf("%v: the cell has %v, and the plain calls %d", row[0], row[1], want)
		}
	}
	t.Logf("%d plain calls: %d bytes read, %d written. One cell: %d read, %d written.\n%s", byCalls.calls, byCalls.received, byCalls.sent, byCell.received, byCell.sent, reply)
	if 20*(byCell.received+byCell.sent) > byCalls.received+byCalls.sent {
		t.Error("the cell takes over a twentieth of the bytes")
	}
}

const topFive = "\nObject.entries(totals).sort((a, b) => b[1] - a[1]).slice(0, 5)"

func TestTasksCountAcrossATree(t *testing.T) {
	t.Parallel()
	goroot := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	code := `const {data} = await tools.grep({pattern: '^\\t"[a-z0-9/]+"$', glob: "*.go"})
const totals = {}
for (const m of data.matches) totals[m.text.trim()] = (totals[m.text.trim()] ?? 0) + 1` + topFive
	compare(t, kit.Config{Root: filepath.Join(goroot, "src", "net")}, code, func(m *meter) map[string]int {
		totals := map[string]int{}
		for _, line := range m.grep(object{"pattern": `^\t"[a-z0-9/]+"$`, "glob": "*.go"}) {
			totals[strings.TrimSpace(line)]++
		}
		return totals
	})
}

func TestTasksJoinAQueryWithAFile(t *testing.T) {
	t.Parallel()
	const customers, orders = 2000, 20_000
	random, csv := rand.New(rand.NewPCG(1, 1)), "id,name,country\n"
	for id := range customers {
		csv += fmt.Sprintf("%d,Customer %[1]d,%s\n", id, strings.Fields("BR CA DE ES FR GB IN IT JP US")[random.IntN(10)])
	}
	root := folder(t, "customers.csv="+csv)
	db := must(sqlite3.Open(filepath.Join(root, "shop.db")))
	check(t, db.Exec(fmt.Sprintf(`CREATE TABLE orders AS WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		SELECT i * 7919 %% %d AS customer, 100 + i * 104729 %% 9001 AS cents FROM n`, orders, customers)), db.Close())

	const query = "SELECT customer, sum(cents) FROM orders GROUP BY 1"
	code := `const [spent, people] = await Promise.all([
  tools.read_file({path: "shop.db", query: "` + query + `"}),
  tools.read_file({path: "customers.csv", query: "SELECT id, country FROM t"})])
const country = new Map(people.data.rows.map(([id, name]) => [id.text, name.text])), totals = {}
for (const [id, cents] of spent.data.rows) { const c = country.get(id.text); totals[c] = (totals[c] ?? 0) + Number(cents.text) }` + topFive
	compare(t, kit.Config{Root: root}, code, func(m *meter) map[string]int {
		pages := func(path, query string) (rows [][2]string) {
			for len(rows) < customers {
				_, data := m.call("read_file", object{"path": path, "query": fmt.Sprintf("%s LIMIT 200 OFFSET %d", query, len(rows))})
				for _, row := range data["rows"].([]any) {
					text := func(column int) string { return row.([]any)[column].(object)["text"].(string) }
					rows = append(rows, [2]string{text(0), text(1)})
				}
			}
			return rows
		}
		countries, totals := map[string]string{}, map[string]int{}
		for _, row := range pages("customers.csv", "SELECT id, country FROM t") {
			countries[row[0]] = row[1]
		}
		for _, row := range pages("shop.db", query) {
			totals[countries[row[0]]] += must(strconv.Atoi(row[1]))
		}
		return totals
	})
}

func TestTasksFilterALongLog(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2, 1))
	var log strings.Builder
	for i := range 100_000 {
		status := 200
		if random.IntN(100) == 0 {
			status = 500 + random.IntN(4)
		}
		fmt.Fprintf(&log, "2026-03-01T%02d:%02d:%02dZ GET /api/%s/%d %d %dms\n", i/4200, i/70%60, i%60,
			strings.Fields("carts items login orders prices search stock users")[random.IntN(8)], random.IntN(1e5), status, random.IntN(900))
	}
	code := `const {data} = await tools.grep({pattern: " 5\\d\\d \\d+ms", path: "access.log"})
const totals = {}
for (const m of data.matches) { const route = m.text.split("/")[2]; totals[route] = (totals[route] ?? 0) + 1 }` + topFive
	compare(t, kit.Config{Root: folder(t, "access.log="+log.String())}, code, func(m *meter) map[string]int {
		totals := map[string]int{}
		for _, line := range m.grep(object{"pattern": ` 5\d\d \d+ms`, "path": "access.log"}) {
			totals[strings.Split(line, "/")[2]]++
		}
		return totals
	})
}

func TestCodeModeIsSmall(t *testing.T) {
	t.Parallel()
	needPython(t)
	s := serve(t, "--root", t.TempDir(), "--code-mode", "--eval", "js,python", "--write", "--net", "--toolchain", "python",
		"--read-dir", t.TempDir(), "--state", filepath.Join(t.TempDir(), "state.db"))
	listed := must(s.session.ListTools(t.Context(), nil)).Tools
	size := len(must(json.Marshal(listed)))
	t.Logf("%d tools in %d bytes", len(listed), size)
	if size >= 6000 {
		t.Error("that is 6 KB or more")
	}
	wantWords(t, s.eval("", `"cron_set" in tools`), "true\n")
}
