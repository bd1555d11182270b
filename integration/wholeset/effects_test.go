//go:build linux

package wholeset

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// arguments are those of any call that has an effect to check.
type arguments struct {
	Path, From, Content, Message, Branch, Body, SQL, Key, Value, Name, Action, ID string
	NewString                                                                     string `json:"new_string"`
	Ref, Patch                                                                    string
	Command                                                                       string
	To                                                                            any // a path, or for undo a number
	Paths                                                                         []string
	DryRun                                                                        any `json:"dry_run"`
	Dir                                                                           string
	Unstage, Apply                                                                any
}

func isSet(flag any) bool { return fmt.Sprint(flag) == "true" }

// isQuiet reports whether the intruder leaves a path alone.
func isQuiet(rel string) bool { return path.Dir(rel) == "quiet" }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// A success is a call that ran alone and reported no error.
type success struct {
	arguments
	unique, text string
}

// effects says, for each tool that writes, whether what it reported has happened.
// A nil entry is a tool whose effect is whatever another program or call did.
var effects = map[string]func(e *episode, s success) bool{
	"write_file": func(e *episode, s success) bool { return !isQuiet(s.Path) || read(e.in(s.Path)) == s.Content },
	"edit_file": func(e *episode, s success) bool {
		return !isQuiet(s.Path) || isSet(s.DryRun) || strings.Contains(read(e.in(s.Path)), s.NewString)
	},
	"move_file": func(e *episode, s success) bool {
		to := fmt.Sprint(s.To)
		return s.From == to || (!isQuiet(s.From) || !exists(e.in(s.From))) && (!isQuiet(to) || exists(e.in(to)))
	},
	"delete_file": func(e *episode, s success) bool { return !isQuiet(s.Path) || !exists(e.in(s.Path)) },
	"ast_edit": func(e *episode, s success) bool {
		return !isSet(s.Apply) || !isQuiet(s.Path) || !strings.Contains(s.text, s.unique) || strings.Contains(read(e.in(s.Path)), s.unique)
	},
	"apply_patch": func(e *episode, s success) bool {
		added := "quiet/" + s.unique
		_, rest, _ := strings.Cut(s.Patch, "Update File: "+added+"\n*** Move to: ")
		to, _, _ := strings.Cut(rest, "\n")
		if to == "" || to == added || isSet(s.DryRun) {
			return exists(e.in(added)) != isSet(s.DryRun)
		}
		// The patch has moved the file that it added.
		return !exists(e.in(added)) && (!isQuiet(to) || read(e.in(to)) == "new\n")
	},
	"replace_text": func(e *episode, s success) bool {
		return !isSet(s.Apply) || !strings.Contains(s.text, "edited quiet/one.txt") || strings.Contains(read(e.in("quiet/one.txt")), s.unique)
	},
	"undo": func(e *episode, s success) bool {
		removed := regexp.MustCompile(`(?m)^removed \d+: (quiet/\w+)(,|$)`).FindStringSubmatch(s.text)
		return removed == nil || isSet(s.DryRun) || !exists(e.in(removed[1]))
	},
	"git_restore": func(e *episode, s success) bool {
		if !isQuiet(s.Paths[0]) {
			return true
		}
		want, _ := e.plainGit(e.root, "cat-file", "blob", s.From+":./"+s.Paths[0])
		return strings.Contains(s.text, "Restored 0") || read(e.in(s.Paths[0])) == want
	},
	"git_reset": func(e *episode, s success) bool { return e.isAt(e.root, "HEAD", s.text) },
	"git_merge": func(e *episode, s success) bool {
		if strings.Contains(s.text, "with conflicts") {
			conflicts, _ := e.plainGit(e.root, "ls-files", "--unmerged")
			return conflicts != ""
		}
		return e.isAt(e.root, "HEAD", s.text)
	},
	"git_stash": func(e *episode, s success) bool { return s.Action != "push" || e.isAt(e.root, "stash", s.text) },
	"git_fetch": func(e *episode, _ success) bool {
		_, err := e.plainGit(e.root, "rev-parse", "--verify", "origin/main")
		return err == nil
	},
	"git_push": func(e *episode, s success) bool { return s.Branch == "" || e.isAt(e.remote, s.Branch, s.text) },
	"git_add": func(e *episode, s success) bool {
		if !isQuiet(s.Paths[0]) || isSet(s.Unstage) || !exists(e.in(s.Paths[0])) {
			return true
		}
		staged, err := e.plainGit(e.root, "cat-file", "blob", ":./"+s.Paths[0])
		info, _ := os.Lstat(e.in(s.Paths[0]))
		return info == nil || !info.Mode().IsRegular() || err == nil && staged == read(e.in(s.Paths[0]))
	},
	"git_commit": func(e *episode, s success) bool {
		commit, _ := e.plainGit(e.root, "cat-file", "commit", "HEAD")
		return strings.Contains(commit, s.Message) && strings.Contains(commit, "gpgsig") == e.grants.has("sign")
	},
	"git_switch": func(e *episode, s success) bool {
		head, _ := e.plainGit(e.root, "symbolic-ref", "--short", "HEAD")
		return strings.TrimSpace(head) == s.Branch
	},
	"http_post": func(e *episode, s success) bool { return strings.Contains(e.received(), s.Body) },
	"ssh_exec": func(_ *episode, s success) bool {
		return !strings.HasPrefix(s.text, "exit code 0") || strings.Contains(s.text, s.unique)
	},
	"shell_exec": func(e *episode, s success) bool {
		wrote := strings.Contains(s.Command, ">quiet/") && s.Dir == "" && strings.HasPrefix(s.text, "exit code 0")
		return !wrote || read(e.in("quiet/"+s.unique)) == s.unique+"\n"
	},
	// The open database is in a folder that the intruder moves, so only the hidden one is looked at.
	"add_row":       func(e *episode, s success) bool { return hasRow(e.in("hidden.db"), s.Value) },
	"db_exec":       func(e *episode, s success) bool { return e.intruder != "" || hasRow(e.in("data/open.db"), s.unique) },
	"memory_store":  func(e *episode, s success) bool { return e.shows("memory_list", `{}`, s.unique) },
	"memory_forget": func(e *episode, s success) bool { return !e.shows("memory_recall", `{"key":"`+s.Key+`"}`, "old words") },
	"todo": func(e *episode, s success) bool {
		return s.Action != "add" || e.shows("todo", `{"action":"list"}`, s.unique)
	},
	"cron_set":         func(e *episode, s success) bool { return e.shows("cron_list", `{}`, s.unique) },
	"cron_delete":      func(e *episode, s success) bool { return !e.shows("cron_list", `{}`, s.ID) },
	"create_tool":      func(e *episode, s success) bool { return e.shows("list_user_tools", `{}`, s.Name) },
	"delete_user_tool": func(e *episode, s success) bool { return !e.shows("list_user_tools", `{}`, s.Name) },

	"exec": nil, "process": nil, "github": nil, "agent": nil, "job": nil, "ask": nil, "macro_one": nil, "macro_two": nil,
}

// happened reports whether a call's effect can be seen.
func (e *episode) happened(c call, unique, text string) bool {
	if effects[c.Tool] == nil {
		return true
	}
	s := success{unique: unique, text: text}
	check(json.Unmarshal([]byte(c.Input), &s.arguments))
	return effects[c.Tool](e, s)
}

// isAt reports whether a result names the commit that a ref is at.
func (e *episode) isAt(dir, ref, text string) bool {
	id, err := e.plainGit(dir, "rev-parse", "--short=10", ref)
	return err == nil && strings.Contains(text, strings.TrimSpace(id))
}

func (e *episode) shows(tool, input, want string) bool {
	text, _ := e.server.call(call{tool, input})
	return strings.Contains(text, want)
}

// hasRow reads a copy of the database, so that it makes and removes no side file.
func hasRow(database, value string) bool {
	dir := must(os.MkdirTemp(tools.dir, ""))
	defer os.RemoveAll(dir) //nolint:errcheck // the folder above it is removed too
	put(dir+"/db", read(database))
	if log := read(database + "-wal"); log != "" {
		put(dir+"/db-wal", log)
	}
	conn := must(sqlite3.Open(dir + "/db"))
	_ = conn.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	conn.Close()
	return strings.Contains(read(dir+"/db"), value)
}
