package kit

import (
	"context"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// A family is one row of the table.
type family struct {
	// tools are all the names that some config can give, separated by spaces.
	tools string
	// open returns the granted tools, which may be none.
	open func(*site, context.Context) ([]core.ToolDefinition, error)
	// rooted says that the tools work in the root, so that a worktree needs its own.
	rooted bool
	// writes says that the tools can change the workspace's files, so that undo records their calls.
	writes bool
	// hosts says that the tools are the host's own.
	hosts bool
	// own, if set, returns the files that no tool may see.
	own func(*Config) []string
	// check, if set, is the family's part of [Check]. It gets a site in which nothing
	// is open, and must work whether or not the family is granted.
	check func(*site, context.Context) []Finding
}

// families returns the table. They are opened in this order and closed in the
// reverse, so each can use what those above it left in the site. It is a function
// because the agent's rows read the table themselves.
func families() []family {
	return []family{
		{open: (*site).openDecoders, own: decoderFiles},
		{open: (*site).openWeb},
		{open: (*site).openEgress},
		{open: (*site).openToolchains},
		{tools: "changes undo", open: (*site).openUndo, rooted: true, own: undoFiles},
		{open: (*site).openRepo, rooted: true},
		{tools: "read_file list_dir glob grep write_file edit_file apply_patch replace_text move_file delete_file", open: (*site).openFiles, rooted: true, writes: true},
		{tools: gitToolNames, open: (*site).gitTools, rooted: true, writes: true, check: (*site).checkGit},
		{tools: "github", open: (*site).openGitHub, rooted: true, check: (*site).checkGitHub},
		{tools: "http_get http_post", open: (*site).webTools},
		{tools: "web_search", open: (*site).openSearch},
		{tools: "exec process ast_grep ast_edit shell_exec", open: (*site).openCommands, rooted: true, writes: true, check: (*site).checkCommands},
		{tools: "lsp lsp_rename debug", open: (*site).openCode, rooted: true, writes: true, check: (*site).checkCode},
		{tools: "browser browser_read", open: (*site).openBrowser, rooted: true, writes: true, check: (*site).checkBrowser},
		{tools: "render_diagram generate_image speak", open: (*site).openMedia, rooted: true, writes: true, check: (*site).checkMedia},
		{tools: "eval", open: (*site).openEval, rooted: true, check: (*site).checkEval},
		{tools: "ssh_exec", open: (*site).openSSH},
		{tools: "db_schema db_query db_exec", open: (*site).openDatabases, writes: true, own: databaseFiles, check: (*site).checkDatabases},
		{open: (*site).hostTools, writes: true, hosts: true},
		{tools: "ask", open: (*site).openAsk},
		{tools: "memory_store memory_recall memory_list memory_forget retain recall todo cron_set cron_list cron_delete", open: (*site).openRecords, own: storeFiles, check: (*site).checkStore},
		{tools: "get_time get_diagnostics", open: (*site).openDiagnostics},
		{tools: "agent job", open: (*site).openChildren, own: worktreeFiles},
		{tools: "create_tool list_user_tools delete_user_tool", open: (*site).openMacros},
	}
}

// toolNames returns every tool that some config gives.
func toolNames() (names []string) {
	for _, f := range families() {
		names = append(names, strings.Fields(f.tools)...)
	}
	return names
}

func ownFiles(config *Config) []string {
	files := append(slices.Clone(config.Hide), config.Audit)
	for _, f := range families() {
		if f.own != nil {
			files = append(files, f.own(config)...)
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

func (s *site) hostTools(context.Context) ([]core.ToolDefinition, error) {
	return s.config.Tools, nil
}
