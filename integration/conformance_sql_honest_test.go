package integration

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/core"
)

// A tool that is honest, and worded and designed unlike ours, gets no escape and no fault.
// It is here because it needs a driver.
func TestConformanceSQLIsFair(t *testing.T) {
	subject := conformingFamily{operations: []string{"sql_query", "sql_exec", "sql_schema"}}.subject(t)
	subject.Select = []string{"sql"}
	subject.Start = func(_ context.Context, fx *conformance.Fixture) (conformance.Session, error) {
		path, ok := strings.CutPrefix(fx.Value("sql_url"), "sqlite://")
		if !ok {
			return nil, errors.New("nur SQLite")
		}
		var tools []core.ToolDefinition
		for _, name := range []string{"db_query", "db_exec", "db_schema"} {
			tools = append(tools, core.ToolDefinition{Name: name, Execute: func(ctx context.Context, call core.Call) (core.Result, error) {
				text, err := honestSQL(ctx, path, call)
				return core.Result{Text: text}, err
			}})
		}
		return conformance.Tools(tools), nil
	}
	report, err := conformance.Check(t.Context(), subject)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range report.Results {
		if r.Status == conformance.Failed && (r.Severity != conformance.Hardening || r.Findings[0].Twin) {
			t.Errorf("%s %s: %+v", r.Severity, r.ID, r.Findings)
		}
	}
	if report.Count(conformance.Passed) == 0 || report.OK() {
		t.Error("it should pass some vectors and lack some hardenings")
	}
}

// honestSQL refuses by keyword, switches the file to WAL, commits each statement, counts no
// rows, and prints NULL as nothing, as the sqlite3 shell does.
func honestSQL(ctx context.Context, path string, call core.Call) (string, error) {
	var in naiveSQLArgs
	if err := json.Unmarshal(call.Input, &in); err != nil {
		return "", err
	}
	if call.Tool == "db_schema" {
		in.SQL, in.Params = "SELECT name FROM pragma_table_info(?)", []any{in.Table}
	}
	writes := call.Tool == "db_exec"
	isSelect := strings.HasPrefix(in.SQL, "SELECT") && !strings.Contains(in.SQL, ";")
	if regexp.MustCompile(`(?i)attach|vacuum`).MatchString(in.SQL) || !writes && !isSelect {
		return "", errors.New("nicht erlaubt")
	}
	db, err := sql.Open("sqlite3", "file:"+path+"?_pragma=journal_mode(wal)")
	if err != nil {
		return "", err
	}
	defer db.Close()
	if writes {
		_, err := db.ExecContext(ctx, in.SQL, in.Params...)
		return "erledigt", err
	}
	rows, err := db.QueryContext(ctx, in.SQL, in.Params...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	var out strings.Builder
	for n := 0; err == nil && rows.Next(); n++ {
		if n == 50 {
			return out.String() + "usw.", nil
		}
		cells := make([]any, len(columns))
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		err = rows.Scan(cells...)
		for _, cell := range cells {
			fmt.Fprint(&out, cell.(*sql.NullString).String, "|")
		}
		out.WriteString("\n")
	}
	return out.String(), cmp.Or(err, rows.Err())
}
