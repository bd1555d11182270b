package dbtools_test

import (
	"context"
	"testing"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
)

func testExec(t *testing.T, e *backend) {
	readOnly := e.open(t, dbtools.Database{}, dbtools.Options{})
	has(t, readOnly.exec("DELETE FROM digits"), "denied: ", "read-only")
	has(t, readOnly.call("db_exec", `{"sql": "DELETE FROM digits"}`), "db_exec", "not_found")

	c := e.open(t, dbtools.Database{Write: true}, dbtools.Options{MaxRows: 2})
	equal(t, c.exec(e.sql("UPDATE digits SET d = d + 100 WHERE d < ?;"), 4), "committed: 4 rows changed")
	has(t, c.exec("DELETE FROM digits WHERE d >= 100"+orOnMySQL(e, " RETURNING d", "")),
		orOnMySQL(e, []string{"committed: 4 rows changed\nd\n10", "(2 rows; truncated"}, []string{"committed: 4 rows changed"})...)
	has(t, c.exec("INSERT INTO customers VALUES (7, 'New', NULL), (1, 'Twin', NULL)"), "conflict: ")
	has(t, c.exec("INSERT INTO orders VALUES (9, 9, 99)"), "conflict: ")
	for _, sql := range []string{
		"DELETE FROM digits; DELETE FROM orders", "COMMIT", "BEGIN", "SET x = 1", "PRAGMA writable_schema = 1",
		"ATTACH ':memory:' AS m", "VACUUM", "ALTER USER app PASSWORD 'x'", "GRANT SELECT ON digits TO PUBLIC",
		"CREATE OR REPLACE DATABASE shop", "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC", pick(e, "DETACH main", "DROP OWNED BY app", "DROP SCHEMA shop"),
		"CREATE DEFINER = app@localhost EVENT e ON SCHEDULE EVERY 1 DAY DO DELETE FROM digits",
		"CREATE OR REPLACE DEFINER = CURRENT_USER() EVENT e ON SCHEDULE EVERY 1 DAY DO DELETE FROM digits",
	} {
		has(t, c.exec(sql), "denied: ")
	}
	has(t, c.exec(pick(e, "CREATE", "CREATE OR REPLACE", "CREATE OR REPLACE DEFINER = app@localhost")+" VIEW event AS SELECT 1 AS n"), "committed")
	equal(t, c.exec("CREATE TABLE extra (a INTEGER)"), "committed: 0 rows changed")
	equal(t, e.admin(t, "SELECT (SELECT count(*) FROM digits) * 10 + (SELECT count(*) FROM customers) + (SELECT count(*) FROM extra)"), "63")
	equal(t, c.exec("DELETE FROM customers WHERE id = 1"), "committed: 1 row changed"+pick(e, ", and 3 indirectly", ", and 3 indirectly", ""))
	has(t, c.exec(pick(e,
		"CREATE TRIGGER t AFTER INSERT ON extra BEGIN DELETE FROM digits; DELETE FROM orders; END;",
		"CREATE FUNCTION f() RETURNS int AS $$ BEGIN RETURN 1; END $$ LANGUAGE plpgsql;",
		"CREATE TRIGGER t AFTER INSERT ON extra FOR EACH ROW BEGIN DELETE FROM digits; DELETE FROM orders; END;")), "committed")
}

// testHalfDone has MySQL fail statements of which it keeps a part.
func testHalfDone(t *testing.T, e *backend) {
	if e.name != "mysql" {
		return
	}
	e.admin(t, `CREATE TABLE a (n INTEGER); CREATE TABLE b (n INTEGER);
		DELIMITER //
		CREATE PROCEDURE late() BEGIN DELETE FROM digits; SELECT 1; SELECT 2; INSERT INTO customers VALUES (1, 'Twin', NULL); END//
		CREATE PROCEDURE half() BEGIN DELETE FROM orders; COMMIT; INSERT INTO customers VALUES (1, 'Twin', NULL); END//
		CREATE PROCEDURE fine() BEGIN SELECT 41; SELECT 42; DELETE FROM digits; END//`)
	c := e.open(t, dbtools.Database{Write: true}, dbtools.Options{})
	halves := []string{"CALL late()", "CALL half()", "DROP TABLE a, absent", "CREATE OR REPLACE TABLE b (n INTEGER PRIMARY KEY) SELECT 1 AS n FROM digits"}
	for _, sql := range orOnMySQL(e, halves, halves[:3]) {
		has(t, c.exec(sql), "interrupted: ", "may have kept")
	}
	equal(t, e.admin(t, "SELECT count(*) FROM digits; SELECT count(*) FROM orders; SHOW TABLES LIKE '_'"), orOnMySQL(e, "10\n0", "10\n0\na\nb"))
	for _, sql := range []string{"DROP TABLE digits,", "CALL absent()", "CALL fine(1)"} {
		_, err := c.Exec(t.Context(), dbtools.ExecArgs{SQL: sql})
		failsWith(t, err, core.ErrInvalidInput)
	}
	has(t, c.exec("CALL fine()"), "committed: ", "does not count", "only the first", "\n41\n")
	equal(t, e.admin(t, "SELECT count(*) FROM digits"), "0")
}

func testCeiling(t *testing.T, e *backend) {
	if e.name == "mysql" {
		e.admin(t, "DELIMITER //\nCREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM digits; RETURN 1; END//")
	}
	c := e.open(t, dbtools.Database{Write: true, MaxChangedRows: 3}, dbtools.Options{})
	has(t, c.exec("DELETE FROM digits WHERE d < 4"), "denied: ", "4 rows", "rolled back")
	for _, sql := range append([]string{"DROP TABLE digits", "TRUNCATE digits", "DELETE FROM digits", "DELETE FROM digits" + orOnMySQL(e, " RETURNING d", " LIMIT 4")}, pick(e,
		[]string{"DELETE FROM customers WHERE id = 1"},
		[]string{"DELETE FROM customers WHERE id = 1", "WITH gone AS (DELETE FROM digits RETURNING d) SELECT 1"},
		[]string{"SET STATEMENT autocommit = 1 FOR DELETE FROM digits", "SELECT wipe()"})...) {
		has(t, c.exec(sql), "denied: ")
	}
	equal(t, e.admin(t, "SELECT (SELECT count(*) FROM digits) + (SELECT count(*) FROM orders)"), "13")
	equal(t, c.exec("DELETE FROM digits WHERE d < 3"), "committed: 3 rows changed")
	if e.name == "mysql" {
		e.admin(t, "ALTER TABLE digits ENGINE = MyISAM")
		has(t, c.exec("DELETE FROM digits WHERE d > 0"), "interrupted: ", "stay changed")
		ctx, cancel := context.WithCancel(t.Context())
		go e.await(t, "1", cancel)
		_, err := c.Exec(ctx, dbtools.ExecArgs{SQL: "INSERT INTO digits VALUES (1), (SLEEP(20))"})
		failsWith(t, err, core.ErrInterrupted)
	}
}

func testNamed(t *testing.T, e *backend) {
	c := e.open(t, dbtools.Database{Write: true, NamedQueriesOnly: true}, dbtools.Options{Queries: []dbtools.NamedQuery{{
		Name: "find", Description: "Find customers.",
		SQL:    "SELECT name, ':id' AS t FROM customers WHERE (id = :id OR id = :id + 1) AND name <> coalesce(:but, '') ORDER BY id",
		Params: []dbtools.NamedParam{{Name: "but", Optional: true}, {Name: "id", Type: dbtools.TypeInteger}},
	}, {
		Name: "rename", Description: "Rename one.", Write: true, SQL: "UPDATE customers SET name = :name WHERE id = 3",
		Params: []dbtools.NamedParam{{Name: "name"}},
	}, {
		Name: "mislabelled", Description: "It writes.", SQL: "DELETE FROM digits",
	}}})
	equal(t, c.call("find", `{"id": "1"}`), "name,t\nAda,:id\nBo,:id\n(2 rows)")
	equal(t, c.call("find", `{"id": 1, "but": "Ada"}`), "name,t\nBo,:id\n(1 row)")
	has(t, c.call("find", `{"id": "1 OR 1=1"}`), "invalid_input: ")
	has(t, c.call("rename", `{"name": "'; --"}`), "1 row changed")
	equal(t, e.admin(t, "SELECT name FROM customers WHERE id = 3"), "'; --")
	has(t, c.call("mislabelled", `{}`), "denied: ")
	has(t, c.query("SELECT 1"), "denied: ")
	if tools := c.Tools(); len(tools) != 3 || !tools[0].Effects.ReadOnly || tools[1].Effects.ReadOnly || !tools[1].Destructive {
		t.Errorf("the tools are %+v", tools)
	}
}

func testStoredPrograms(t *testing.T, e *backend) {
	if e.name != "mysql" {
		return // the others prepare these like any statement
	}
	c := e.open(t, dbtools.Database{Write: true}, dbtools.Options{})
	exec := func(sql string, params ...any) error {
		_, err := c.Exec(t.Context(), dbtools.ExecArgs{SQL: sql, Params: dbtools.Params(params...)})
		return err
	}
	for _, sql := range []string{
		"CREATE TRIGGER twice BEFORE INSERT ON digits FOR EACH ROW SET NEW.d = NEW.d * 2",
		"CREATE FUNCTION answer() RETURNS INTEGER DETERMINISTIC RETURN 21",
		"CREATE PROCEDURE refill() BEGIN DELETE FROM digits WHERE '?' <> ''; INSERT INTO digits VALUES (answer()); END;",
		"CALL refill()", "CREATE VIEW mine AS SELECT 1 AS d", "ALTER VIEW mine AS SELECT d FROM digits", "DROP TRIGGER twice /* a, b */ ;", "DROP PROCEDURE /* a, b */ refill",
	} {
		must(t, exec(sql))
	}
	equal(t, e.admin(t, "SELECT d FROM mine"), "42")

	const trigger = "CREATE TRIGGER again BEFORE INSERT ON digits FOR EACH ROW SET NEW.d = 0"
	failsWith(t, exec(trigger+"; DELETE FROM digits"), core.ErrInvalidInput)
	failsWith(t, exec(trigger, 1), core.ErrInvalidInput)
	failsWith(t, exec("CREATE EVENT later ON SCHEDULE EVERY 1 DAY DO DELETE FROM digits"), core.ErrDenied)
	has(t, c.query(trigger), "denied")
	equal(t, e.admin(t, "SELECT count(*) FROM digits"), "1")
	must(t, exec(trigger)) // none of those made it
}

func testConstraintCodes(t *testing.T, e *backend) {
	c := e.open(t, dbtools.Database{Write: true}, dbtools.Options{})
	c.exec("CREATE TABLE stock (item VARCHAR(9) NOT NULL, amount INTEGER CHECK (amount > 0))")
	has(t, c.exec("INSERT INTO stock VALUES ('tea', 0)"), "conflict: ")
	has(t, c.exec("INSERT INTO stock (amount) VALUES (1)"), "conflict: ")
	c.exec("INSERT INTO stock VALUES ('tea', 1)")
	equal(t, e.admin(t, "SELECT count(*) FROM stock"), "1")
}
