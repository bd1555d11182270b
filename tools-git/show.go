package gittools

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/charset"
	"example.com/toolports.git/tools-git/internal/patch"
	"example.com/toolports.git/tools-git/internal/session"
)

// ShowArgs are the arguments of git_show.
type ShowArgs struct {
	Ref    string `json:"ref"`
	Path   string `json:"path,omitempty"`
	Offset int    `json:"offset,omitempty" min:"0"`
	Limit  int    `json:"limit,omitempty" min:"0" desc:"Lines"`
	Stat   bool   `json:"stat,omitempty" desc:"Only count each file's changed lines"`
	// Encoding is a label of the WHATWG Encoding Standard, UTF-32, or a code page such
	// as "cp932". A byte order mark comes before it.
	Encoding string `json:"encoding,omitempty" desc:"Of a file that is not Unicode"`
}

// Shown is a page of a commit, or of a file or folder as a commit has it.
type Shown struct {
	// ID is the commit's.
	ID string `json:"id"`
	// Text is the commit's heading and message, a file's lines or a folder's names.
	Text string `json:"text"`
	// Commit and Diff are set if no path was given. A merge is compared with its
	// first parent.
	Commit *Commit `json:"commit,omitempty"`
	Diff   *Diff   `json:"diff,omitempty"`
	// Denied counts the names in a folder that the path policy left out.
	Denied int `json:"denied,omitempty"`
	// Unended says that the file has no newline after its last line, although Text has one.
	Unended bool `json:"unended,omitempty"`
	// Encoding is the one that a file was read in. Guessed says that it is "windows-1252"
	// only because the file is not UTF-8, and nothing said what it is.
	Encoding string `json:"encoding,omitempty"`
	Guessed  bool   `json:"guessed,omitempty"`
	// BOM says that the file starts with a byte order mark, and CR that its lines end in
	// a lone carriage return. Text has neither.
	BOM bool `json:"bom,omitempty"`
	CR  bool `json:"cr,omitempty"`
	Paging

	isFile bool
}

// String returns the page as git_show shows it.
func (s *Shown) String() string {
	text := s.Text + lossyNote(s.Text) + s.storageNote()
	if s.Diff != nil {
		return text + s.Diff.String()
	}
	switch {
	case s.Unended:
		return text + "[the file has no newline at its end]"
	case s.isFile && s.NextOffset == 0 && text == s.Text:
		return cmp.Or(text, "[empty]") // exactly, so that it can be written back
	}
	return chomp(cmp.Or(text+deniedNote(s.Denied)+s.note(), "[empty]"))
}

// Show returns a commit with its changes, or with Path what the commit has there.
func (r *Repo) Show(ctx context.Context, args ShowArgs) (*Shown, error) {
	return pointer(reading(ctx, r, args, call.show))
}

func (c call) show(ctx context.Context, args ShowArgs) (Shown, error) {
	if ref, path, ok := strings.Cut(args.Ref, ":"); ok && ref != "" && args.Path == "" {
		args.Ref, args.Path = ref, cmp.Or(path, ".")
	}
	encoding, err := charset.Lookup(args.Encoding)
	if err != nil {
		return Shown{}, err
	}
	if args.Path == "" && encoding.Name != "" && encoding.Name != "utf-8" {
		return Shown{}, core.Errorf(core.ErrInvalidInput, "encoding applies to one file; give its path")
	}
	id, err := c.resolveCommit(ctx, args.Ref)
	if err != nil {
		return Shown{}, err
	}
	page := newPager(ctx, args.Offset, 1)
	page.limit = args.Limit
	if args.Path == "" {
		return c.showCommit(ctx, id, page, args.Stat)
	}
	rel, err := c.checkPath(args.Path)
	if err != nil {
		return Shown{}, err
	}
	o, err := c.object(ctx, id, rel)
	s := Shown{ID: id}
	switch {
	case err != nil:
	case o.kind == "tree":
		s.Denied, err = c.showFolder(ctx, o, rel, page)
	case o.kind == "commit":
		page.line("[a submodule, at commit "+o.id+"]", 0)
	default:
		if err = c.checkContent(ctx, rel, id); err == nil {
			page, err = c.showFile(ctx, o, encoding, page, &s)
		}
	}
	s.Text, s.Paging = page.text.String(), page.Paging
	return s, cmp.Or(err, page.check(1))
}

func (c call) showCommit(ctx context.Context, id string, page *pager, stat bool) (Shown, error) {
	commit, err := c.commitAt(ctx, id)
	if err != nil {
		return Shown{}, err
	}
	parent := c.EmptyTree()
	page.line("commit "+id, 0)
	if len(commit.Parents) > 0 {
		parent = commit.Parents[0]
	}
	if len(commit.Parents) > 1 {
		page.line("Merge of "+strings.Join(commit.Parents, " ")+"; the changes are against the first", 0)
	}
	page.line(fmt.Sprintf("Author: %s <%s> %s", commit.Author, commit.Email, commit.Time.Format(time.RFC3339)), 0)
	page.line("", 0)
	// The indent keeps a message from passing for a diff.
	err = c.Each(ctx, session.Args("log", "--max-count=1", "--format=%B", id, "--"), '\n', func(line string, cut int) {
		page.line(strings.TrimRight("    "+line, " "), cut)
	})
	if err != nil {
		return Shown{}, err
	}
	text := page.text.String()
	page.text.Reset()
	d, err := c.compare(ctx, []string{"diff-tree", "-r", parent, id}, DiffArgs{Stat: stat}, page, id)
	if err == nil && c.prefix != "" && d.TotalFiles+d.Denied == 0 {
		err = core.Errorf(core.ErrNotFound, "commit %s changes nothing in the workspace; git_log lists those that do", short(id))
	}
	return Shown{ID: id, Text: text, Commit: &commit, Diff: &d, Paging: d.Paging}, err
}

// An object is what a commit has at a path.
type object struct {
	kind, id string
	size     int
}

func (c call) object(ctx context.Context, commit, rel string) (object, error) {
	if c.full(rel) == "." {
		return object{kind: "tree", id: commit}, nil
	}
	entry, err := c.Output(ctx, session.Args("ls-tree", "-z", "--long", commit, "--", c.full(rel)))
	columns := strings.Fields(entry)
	if err != nil || len(columns) < 4 {
		return object{}, cmp.Or(err, core.Errorf(core.ErrNotFound, "commit %s has no %s; git_log with paths finds the commits that do", short(commit), quote(rel)))
	}
	size, _ := strconv.Atoi(columns[3]) // a folder has none
	return object{kind: columns[1], id: columns[2], size: size}, nil
}

func (c call) showFolder(ctx context.Context, o object, rel string, page *pager) (hidden int, _ error) {
	err := c.Each(ctx, session.Args("ls-tree", "-z", o.id), 0, func(entry string, _ int) {
		about, name, _ := strings.Cut(entry, "\t")
		if strings.Contains(about, " tree ") {
			name += "/"
		}
		if c.allows(strings.TrimPrefix(c.full(rel)+"/", "./")+name, core.ReadAccess) {
			page.line(patch.Display(name), 0)
		} else {
			hidden++
		}
	})
	return hidden, err
}

func (c call) showFile(ctx context.Context, o object, encoding charset.Encoding, page *pager, s *Shown) (*pager, error) {
	file := &textFile{named: encoding, page: page}
	runErr := c.Run(ctx, session.Args("cat-file", "blob", o.id), file)
	finishErr := file.finish(s)
	if file.binary {
		page = newPager(ctx, 0, 1)
		page.line(fmt.Sprintf("[a binary file of %d bytes]", o.size), 0)
		return page, nil
	}
	return page, cmp.Or(runErr, finishErr)
}
