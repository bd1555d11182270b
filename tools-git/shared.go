package gittools

import "example.com/toolports.git/tools-git/internal/layout"

// SharedDir returns the folder with the objects and refs if the root is a linked
// worktree, and otherwise "". Plain git needs to read it to work there.
func (r *Repo) SharedDir() string {
	l, err := layout.Of(r.root)
	if err != nil || r.prefix != "" || l.Unproven || l.Git == l.Common || l.CheckPointers() != nil {
		return ""
	}
	return l.Common
}
