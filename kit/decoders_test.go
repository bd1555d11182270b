package kit_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/toolports.git/kit"
)

func TestQueriesOnDataFiles(t *testing.T) {
	root := folder(t,
		"stock.csv=\ufeffStock;;\r\n\r\nid;name;price\r\n007;Bolt;1.234,50\r\n;;\r\n012;Nut;0,25\r\n",
		"brackets.csv=[id],[name]\n1,Pin\n",
		"log.jsonl="+`{"id": 9007199254740993, "ms": 5}`+"\n"+`{"id": 2, "ms": 7}`+"\n",
	)
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	defer server.Close()
	h := open(t, kit.Config{Root: root, Web: kit.Web{Get: true, AllowAddrs: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}})
	for _, place := range []string{"", server.URL + "/"} {
		query := func(name, query, want string) {
			t.Helper()
			h.expect("read_file", fmt.Sprintf(`{"path": %q, "query": %q}`, place+name, query), want)
		}
		query("stock.csv", "SELECT sum(price) FROM t", "\n1234.75\n")
		query("stock.csv", "SELECT id, rowid FROM t WHERE price < 1", "\n012,6\n")
		query("stock.csv", "SELECT 1", "separated by semicolons, header in row 3")
		query("stock.csv", "SELECT cost FROM t", "the columns are id, name, price")
		query("brackets.csv", `SELECT "[name]" FROM t`, "\nPin\n")
		query("log.jsonl", "SELECT * FROM t", "query is a jq expression")
		query("log.jsonl", "select(.ms < 6).id", "\n9007199254740993")
		query("log.jsonl", "[., inputs] | map(.ms) | add", "\n12")
	}
	h.expect("read_file", `{"path": "stock.csv"}`, "007;Bolt;1.234,50")
}

func TestAQuerySeesOnlyItsFile(t *testing.T) {
	t.Setenv("SECRET", "canary")
	root := folder(t, "a.csv=n,m\n1,2\n", "a.json={}", `.env.json="canary"`, `open.json=["control"]`)
	h := open(t, kit.Config{Root: root, Write: true})
	copied := filepath.Join(root, "copy.db")
	for _, c := range []struct{ name, query, want string }{
		{"open.json", ".[0]", "control"},
		{".env.json", ".", "denied"},
		{"a.json", "[env, $ENV]", "[{},{}]"},
		{"a.json", `import "open" as $data {search: "` + filepath.ToSlash(root) + `"}; $data`, "invalid_input"},
		{"a.csv", "SELECT m FROM t", "\n2\n"},
		{"a.csv", "DELETE FROM t", "denied"},
		{"a.csv", "ATTACH '" + copied + "' AS other", "denied"},
		{"a.csv", "VACUUM INTO '" + copied + "'", "denied"},
	} {
		got := h.expect("read_file", fmt.Sprintf(`{"path": %q, "query": %q}`, c.name, c.query), c.want)
		if strings.Contains(got, "canary") {
			t.Errorf("%s: %s", c.query, got)
		}
	}
	if _, err := os.Stat(copied); err == nil {
		t.Error("a query made a file")
	}
}
