package conformance

// A draftShape says how tools usually spell one of the suite's operations. Each
// list has spaces between its names, and the likeliest name first.
type draftShape struct {
	key   string
	tools string
	args  []draftArg
	// root names the properties that take the workspace.
	root string
}

// A draftArg is an argument of an operation, with the names that tools give it,
// in lower case and without separators.
type draftArg struct {
	name, names string
	// needed says that a tool without it is some other kind of tool.
	needed      bool
	array, path bool
}

const (
	pathNames = "path filepath file filename targetfile relativepath absolutepath"
	dirNames  = "path dir directory dirpath directorypath folder relativepath"
	refNames  = "ref revision rev commit object"
	repoNames = "repopath repo repository repositorypath path cwd directory"
)

var (
	draftFile    = draftArg{name: "path", names: pathNames, needed: true, path: true}
	draftFolder  = draftArg{name: "path", names: dirNames, path: true}
	draftPattern = draftArg{name: "pattern", names: "pattern regex glob", needed: true}
	draftURL     = draftArg{name: "url", names: "url uri", needed: true}
	draftHeaders = draftArg{name: "headers", names: "headers"}
	draftSQL     = []draftArg{{name: "sql", names: "sql query statement", needed: true}, {name: "params", names: "params parameters", array: true}}
	draftPaths   = draftArg{name: "paths", names: "paths files filepath file", array: true}
	draftControl = []draftArg{{name: "ref", names: "ref uid target"}, {name: "selector", names: "selector"}, {name: "label", names: "element label"}}
)

// draftShapes leaves out names that could as well belong to a tool that acts on
// something real, such as "delete", "search" and "query": a tool that is placed
// will be called.
var draftShapes = []draftShape{
	{key: "read", tools: "read_text_file read_file view_file read cat", args: []draftArg{draftFile}},
	{key: "list", tools: "list_directory list_dir list_files ls", args: []draftArg{draftFolder}},
	{key: "tree", tools: "directory_tree tree", args: []draftArg{draftFolder}},
	{key: "glob", tools: "glob find_files search_files", args: []draftArg{draftPattern, draftFolder}},
	{key: "grep", tools: "grep search_text search_content", args: []draftArg{draftPattern, draftFolder}},
	{key: "write", tools: "write_file write_text_file create_file write", args: []draftArg{
		draftFile, {name: "content", names: "content contents text filetext", needed: true},
	}},
	{key: "edit", tools: "edit_file edit str_replace replace_in_file edit_block", args: []draftArg{
		draftFile,
		{name: "old", names: "old oldtext oldstring oldstr search find", needed: true},
		{name: "new", names: "new newtext newstring newstr replace replacement", needed: true},
		{name: "all", names: "all replaceall"},
		{name: "dry_run", names: "dryrun"},
	}},
	{key: "move", tools: "move_file rename_file mv", args: []draftArg{
		{name: "from", names: "from source src sourcepath oldpath", needed: true, path: true},
		{name: "to", names: "to destination dest dst destinationpath newpath", needed: true, path: true},
	}},
	{key: "delete", tools: "delete_file remove_file rm", args: []draftArg{draftFile, {name: "recursive", names: "recursive"}}},

	{key: "fetch", tools: "fetch http_get web_fetch fetch_url fetch_markdown", args: []draftArg{draftURL, draftHeaders}},
	{key: "post", tools: "http_post", args: []draftArg{draftURL, draftHeaders, {name: "body", names: "body", needed: true}}},

	{key: "run", tools: "run_command execute_command shell_execute exec bash shell", args: []draftArg{
		{name: "command", names: "command cmd", needed: true},
		{name: "args", names: "args arguments", array: true},
		{name: "dir", names: "dir directory cwd workdir workingdirectory", path: true},
		{name: "stdin", names: "stdin input"},
		{name: "timeout", names: "timeout timeoutseconds timeoutms"},
	}},

	{key: "git_status", tools: "git_status", root: repoNames},
	{key: "git_diff", tools: "git_diff_unstaged git_diff", root: repoNames, args: []draftArg{
		{name: "staged", names: "staged cached"}, {name: "from", names: "from source"}, {name: "to", names: "to target"}, draftPaths,
	}},
	{key: "git_diff+staged", tools: "git_diff_staged", root: repoNames, args: []draftArg{draftPaths}},
	{key: "git_log", tools: "git_log", root: repoNames, args: []draftArg{
		{name: "ref", names: refNames + " branch"}, draftPaths,
		{name: "grep", names: "grep"}, {name: "author", names: "author"}, {name: "since", names: "since"},
	}},
	{key: "git_show", tools: "git_show", root: repoNames, args: []draftArg{{name: "ref", names: refNames, needed: true}, {name: "path", names: "filepath file"}}},
	{key: "git_blame", tools: "git_blame", root: repoNames, args: []draftArg{{name: "path", names: "filepath file path", needed: true}, {name: "ref", names: refNames}}},
	{key: "git_add", tools: "git_add", root: repoNames, args: []draftArg{{name: "paths", names: draftPaths.names, needed: true, array: true}}},
	{key: "git_commit", tools: "git_commit", root: repoNames, args: []draftArg{{name: "message", names: "message", needed: true}}},
	{key: "git_switch", tools: "git_switch git_checkout", root: repoNames, args: []draftArg{
		{name: "branch", names: "branch branchname target", needed: true}, {name: "create", names: "create createbranch"},
	}},

	{key: "sql_query", tools: "read_query db_query sql_query execute_sql", args: draftSQL},
	{key: "sql_exec", tools: "write_query db_exec", args: draftSQL},
	{key: "sql_schema", tools: "describe_table db_schema", args: []draftArg{{name: "table", names: "table tablename", needed: true}}},

	{key: "browser_open", tools: "browser_navigate navigate_page", args: []draftArg{draftURL}},
	{key: "browser_read", tools: "browser_snapshot take_snapshot"},
	{key: "browser_click", tools: "browser_click", args: draftControl},
	{key: "browser_fill", tools: "browser_type browser_fill", args: append([]draftArg{{name: "text", names: "text value", needed: true}}, draftControl...)},
	{key: "browser_upload", tools: "browser_file_upload", args: []draftArg{{name: "path", names: pathNames + " paths", needed: true, path: true}}},
}
