package kit

import (
	"context"

	"example.com/toolports.git/tools-agent/ask"
	"example.com/toolports.git/tools-agent/bank"
	"example.com/toolports.git/tools-agent/child"
	"example.com/toolports.git/tools-agent/cron"
	"example.com/toolports.git/tools-agent/macro"
	"example.com/toolports.git/tools-agent/memory"
	"example.com/toolports.git/tools-agent/status"
	"example.com/toolports.git/tools-agent/todo"
	browsertools "example.com/toolports.git/tools-browser"
	"example.com/toolports.git/tools-code/debug"
	"example.com/toolports.git/tools-code/lsp"
	dbtools "example.com/toolports.git/tools-db"
	exectools "example.com/toolports.git/tools-exec"
	"example.com/toolports.git/tools-exec/astgrep"
	fstools "example.com/toolports.git/tools-fs"
	"example.com/toolports.git/tools-fs/jq"
	"example.com/toolports.git/tools-fs/undo"
	gittools "example.com/toolports.git/tools-git"
	"example.com/toolports.git/tools-git/github"
	httptools "example.com/toolports.git/tools-http"
	mediatools "example.com/toolports.git/tools-media"
	searchtools "example.com/toolports.git/tools-search"
)

// resultOf names a tool's Data by its primitive, so that the two cannot drift apart.
func resultOf[Family, Args, Result any](func(Family, context.Context, Args) (Result, error)) []any {
	var zero Result
	return []any{zero}
}

// resultTypes has what each tool's Data can be, for tools.help in a cell. Nil means none.
func (s *site) resultTypes() map[string][]any {
	command := []any{exectools.Output{}}
	types := map[string][]any{
		"read_file": {fstools.Text{}, dbtools.Rows{}, jq.Results{}},
		"list_dir":  resultOf((*fstools.Files).List), "glob": resultOf((*fstools.Files).Glob), "grep": resultOf((*fstools.Files).Grep),
		"write_file": resultOf((*fstools.Files).Write), "edit_file": resultOf((*fstools.Files).Edit),
		"apply_patch": resultOf((*fstools.Files).ApplyPatch), "replace_text": resultOf((*fstools.Files).ReplaceText),
		"move_file": resultOf((*fstools.Files).Move), "delete_file": resultOf((*fstools.Files).Delete),
		"changes": resultOf((*undo.History).Changes), "undo": resultOf((*undo.History).Undo),

		"git_status": resultOf((*gittools.Repo).Status), "git_diff": resultOf((*gittools.Repo).Diff), "git_log": resultOf((*gittools.Repo).Log),
		"git_show": resultOf((*gittools.Repo).Show), "git_blame": resultOf((*gittools.Repo).Blame), "git_branches": resultOf((*gittools.Repo).Branches),
		"git_add": resultOf((*gittools.Repo).Add), "git_commit": resultOf((*gittools.Repo).Commit), "git_switch": resultOf((*gittools.Repo).Switch),
		"git_restore": resultOf((*gittools.Repo).Restore), "git_reset": resultOf((*gittools.Repo).Reset), "git_stash": resultOf((*gittools.Repo).Stash),
		"git_merge": resultOf((*gittools.Repo).Merge), "git_fetch": resultOf((*gittools.Repo).Fetch), "git_push": resultOf((*gittools.Repo).Push),
		"github": resultOf((*github.Client).Run),

		"http_get": resultOf((*httptools.Web).Get), "http_post": resultOf((*httptools.Web).Post), "web_search": resultOf((*searchtools.Searcher).Search),
		"exec": command, "process": command, "shell_exec": command, "ssh_exec": command,
		"ast_grep": resultOf((*astgrep.Engine).Grep), "ast_edit": resultOf((*astgrep.Engine).Edit),
		"db_schema": resultOf((*dbtools.Databases).Schema), "db_query": resultOf((*dbtools.Databases).Query), "db_exec": resultOf((*dbtools.Databases).Exec),

		"lsp": resultOf((*lsp.Servers).Query), "lsp_rename": resultOf((*lsp.Servers).Rename), "debug": resultOf((*debug.Debugger).Debug),
		"browser": resultOf((*browsertools.Browser).Run), "browser_read": resultOf((*browsertools.Browser).Read),
		"render_diagram": resultOf((*mediatools.Media).RenderDiagram), "generate_image": resultOf((*mediatools.Media).GenerateImage),
		"speak": resultOf((*mediatools.Media).Speak),

		"ask": resultOf((*ask.Asker).Ask), "get_time": resultOf((*status.Status).Time), "get_diagnostics": {status.Diagnostics{}},
		"memory_store": nil, "memory_recall": resultOf((*memory.Memory).Recall), "memory_list": resultOf((*memory.Memory).List), "memory_forget": nil,
		"retain": resultOf((*bank.Bank).Retain), "recall": resultOf((*bank.Bank).Recall), "todo": resultOf((*todo.Plans).List),
		"cron_set": resultOf((*cron.Schedules).Set), "cron_list": {[]cron.Schedule{}}, "cron_delete": nil,
		"agent": {child.Job{}}, "job": {child.Job{}, []child.Job{}},
		"create_tool": {macro.Macro{}}, "list_user_tools": {[]macro.Macro{}}, "delete_user_tool": nil,
	}
	for _, def := range s.config.Tools { // one of the host's may have taken a name
		delete(types, def.Name)
	}
	return types
}
