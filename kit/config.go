package kit

import (
	"context"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/ask"
	fstools "example.com/toolports.git/tools-fs"
	searchtools "example.com/toolports.git/tools-search"
)

// Config says what the tools may do. With only a Root they read that folder and
// nothing else. A kit keeps its config, so do not change the slices afterwards.
type Config struct {
	// Root is the workspace (--root). It is required.
	Root string
	// Write lets the tools change the workspace (--write).
	Write bool
	// DenyPaths and AllowPaths change the default protection, as [core.PathRules]
	// says (--deny-path, --allow-path). A rule may also be an absolute path into the
	// workspace. It holds however its accents are stored, and where a link leads it.
	DenyPaths, AllowPaths []string
	// Paths, if set, must allow an access too, as an ownership rule does.
	Paths core.PathPolicy
	// Hide names the host's own files, such as its configuration, as the host would open
	// them: a relative path starts from the working directory, not from Root. No tool can
	// open or replace them, wherever they lie and whatever is granted.
	Hide []string
	// ReadDirs are more folders that the file tools may read, by absolute path (--read-dir).
	// The default protection and DenyPaths hold there, and AllowPaths and Paths do not.
	ReadDirs []string

	Undo      Undo
	Git       Git
	Web       Web
	Commands  Commands
	Databases Databases
	Code      Code
	Eval      Eval
	Browser   Browser
	Media     Media
	Agent     Agent
	// Search gives web_search, which tries these in order (--search).
	Search []searchtools.Provider
	// Tools are the host's own. They meet the same policy, audit and journal. To replace
	// a tool, give yours its name and put that in Without, which leaves these alone.
	Tools []core.ToolDefinition

	// Only and Without narrow the tools by name, with globs such as git_* (--only,
	// --without). Without wins. A glob that can match no tool is refused.
	Only, Without []string
	// Confirm asks a person before calls that are "destructive", before those that
	// write or send once the conversation is "tainted", or before the named tools (--confirm).
	Confirm []string
	// Policy, if set, must allow each call too.
	Policy core.Policy
	// Approver is who is asked about a call. With none, such a call is denied.
	Approver core.Approver
	// Ask is who gets the questions of the tool ask. With none, it fails at once.
	Ask ask.Transport

	// Audit is a file to append every call's events to, as JSON Lines (--audit).
	Audit string
	// These are as in [core.Options].
	EventContent   bool
	MaxOutputBytes int
	TextOnly       bool // --text-only
	CallContext    func(context.Context, core.Call) context.Context
	OnToolCall     func(context.Context, core.ToolCallEvent)
	Around         func(context.Context, core.Request, func(context.Context) (core.Result, error)) (core.Result, error)

	// Rate limits the calls of each tool (--rate). With a store, the limit is shared
	// by all who use that store and namespace.
	Rate Rate
	// Limiter takes the place of Rate. Its keys are the tools' names.
	Limiter core.Limiter
	// Budget bounds the memory of the calls in progress (--max-memory). By default a
	// kit has [core.DefaultMaxMemoryBytes] of its own.
	Budget *core.Budget
	// Index, if set, makes repeated searches of Root and ReadDirs faster, in memory of its own.
	// Kits may share one. toolports serve has one unless given --no-index.
	Index *fstools.Index

	// Version is the host's, for get_diagnostics.
	Version string
}
