package records

import (
	"strings"

	"example.com/toolports.git/core"
)

// namespacePrefix starts the default conversation of a host that has a namespace.
const namespacePrefix = "namespace:"

// IsDefault reports whether a call is from a host that names no conversation.
func IsDefault(call core.Call) bool {
	return call.Conversation == "" || strings.HasPrefix(call.Conversation, namespacePrefix)
}

// Workspace returns a name for the tenant and the folder that a call's records
// belong to, or "" if they belong to its conversation alone. Hosts that name no
// conversation all share the default one, and must not be answered with each
// other's calls. A named one may move between replicas, whose folders differ.
func Workspace(call core.Call) string {
	root := call.Root
	if !IsDefault(call) {
		root = ""
	}
	if root == "" && call.Namespace == "" {
		return ""
	}
	return hash(call.Namespace, root)[:32]
}

// InWorkspace reports whether a call may see a record of this workspace. Version
// 1 recorded none, and a host outside any call has none, so "" matches all.
func InWorkspace(call core.Call, workspace string) bool {
	own := Workspace(call)
	return own == "" || workspace == "" || own == workspace
}

// Scope returns the scope in which a call's id is recorded.
func Scope(call core.Call) string {
	if workspace := Workspace(call); workspace != "" {
		return "#" + workspace + call.Conversation
	}
	return call.Conversation
}

// OfCall returns a call's record, or nil, and the scope that has it or is to get
// it. One that was stored with no workspace is found from any.
func (k Kind[T]) OfCall(tx *Tx, call core.Call) (record *T, scope string, err error) {
	record, err = k.Get(tx, call.Conversation, call.ID)
	if record != nil || err != nil || Workspace(call) == "" {
		return record, call.Conversation, err
	}
	record, err = k.Get(tx, Scope(call), call.ID)
	return record, Scope(call), err
}

// ScopedID is [ID], but differs for each workspace.
func ScopedID(call core.Call, n, size int) string {
	call.Conversation = Scope(call)
	return ID(call, n, size)
}
