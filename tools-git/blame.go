package gittools

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-git/internal/patch"
	"example.com/toolports.git/tools-git/internal/session"
)

// binarySniffBytes is how far git itself looks for the NUL that marks a binary file.
const binarySniffBytes = 8000

const (
	maxBlameBytes = 16 << 20
	// maxBlameLines is more than a page holds, and spares git the rest of a long file.
	maxBlameLines = 2000
)

// BlameArgs are the arguments of git_blame.
type BlameArgs struct {
	Path   string `json:"path"`
	Ref    string `json:"ref,omitempty" desc:"Default: the work tree"`
	Offset int    `json:"offset,omitempty" min:"0" desc:"First line, from 1"`
	Limit  int    `json:"limit,omitempty" min:"0"`
}

// A Blame is a page of a file's lines.
type Blame struct {
	Lines      []BlameLine `json:"lines"`
	TotalLines int         `json:"total_lines"`
	Paging
}

// A BlameLine is a line, and the commit that last changed it.
type BlameLine struct {
	Number  int       `json:"number"`
	Text    string    `json:"text"`
	Commit  string    `json:"commit,omitempty"` // empty if the line is not committed
	Author  string    `json:"author,omitempty"`
	Time    time.Time `json:"time,omitzero"`
	Subject string    `json:"subject,omitempty"`
}

// render returns the line as text, under its commit's heading unless the line before
// has the same commit.
func (l BlameLine) render(before []BlameLine) string {
	text := strconv.Itoa(l.Number) + "\t" + l.Text + "\n"
	switch {
	case len(before) > 0 && before[len(before)-1].Commit == l.Commit:
		return text
	case l.Commit == "":
		return "not committed yet\n" + text
	}
	return Commit{ID: l.Commit, Author: l.Author, Time: l.Time, Subject: core.Clip(l.Subject, 50)}.line() + "\n" + text
}

// String returns the page as git_blame shows it.
func (b *Blame) String() string {
	var text strings.Builder
	for i, line := range b.Lines {
		text.WriteString(line.render(b.Lines[:i]))
	}
	return chomp(cmp.Or(text.String(), "[empty]\n") + lossyNote(text.String()) + b.note())
}

// Blame says which commit last changed each line of a file.
func (r *Repo) Blame(ctx context.Context, args BlameArgs) (*Blame, error) {
	return pointer(reading(ctx, r, args, call.blame))
}

func (c call) blame(ctx context.Context, args BlameArgs) (Blame, error) {
	b := Blame{Lines: []BlameLine{}}
	rel, err := c.checkPath(args.Path)
	if err != nil {
		return b, err
	}
	cmd, content, err := c.blameSource(ctx, rel, args.Ref)
	if err != nil {
		return b, err
	}
	b.TotalLines = strings.Count(content, "\n")
	if content != "" && !strings.HasSuffix(content, "\n") {
		b.TotalLines++
	}
	first := max(args.Offset, 1)
	switch {
	case strings.ContainsRune(content[:min(len(content), binarySniffBytes)], 0):
		return b, core.Errorf(core.ErrInvalidInput, "git takes %s for a binary file, which has no lines", quote(rel))
	case first > max(b.TotalLines, 1):
		return b, core.Errorf(core.ErrInvalidInput, "offset %d is past the end; the file has %s", first, count(b.TotalLines, "line"))
	case b.TotalLines == 0:
		return b, nil
	}
	last := min(b.TotalLines, first-1+min(cmp.Or(max(args.Limit, 0), maxBlameLines), maxBlameLines))
	cmd.Args = append(cmd.Args, fmt.Sprintf("-L%d,%d", first, last), "--", c.full(rel))

	var line BlameLine
	var fromSecret, fromOutside bool
	page := newPager(ctx, 0, 0)
	err = c.Each(ctx, cmd, '\n', func(record string, cut int) {
		text, isContent := strings.CutPrefix(record, "\t")
		if name, ok := strings.CutPrefix(record, "filename "); ok {
			name = patch.Unquote(name)
			fromSecret, fromOutside = fromSecret || c.secret(name), !strings.HasPrefix(name, c.prefix)
		} else if !isContent {
			line.describe(record)
		}
		if !isContent {
			return
		}
		line.Text = printable(text, cut)
		if strings.Trim(line.Commit, "0") == "" {
			line = BlameLine{Number: line.Number, Text: line.Text}
		} else if fromOutside {
			line.Subject = ""
		}
		if page.take(line.render(b.Lines)) {
			b.Lines = append(b.Lines, line)
		}
		line = BlameLine{}
	})
	if fromSecret {
		return b, renamedFromProtected(rel)
	}
	if next := first + len(b.Lines); next <= b.TotalLines {
		b.Paging = Paging{NextOffset: next, Remaining: b.TotalLines - next + 1}
	}
	return b, err
}

// describe takes in one of the records that git prints before a line.
func (l *BlameLine) describe(record string) {
	key, value, _ := strings.Cut(record, " ")
	switch {
	case l.Commit == "":
		var origin int
		l.Commit = key
		_, _ = fmt.Sscan(value, &origin, &l.Number) // git always gives both
	case key == "author":
		l.Author = printable(value, 0)
	case key == "summary":
		l.Subject = printable(value, 0)
	case key == "author-time":
		seconds, _ := strconv.ParseInt(value, 10, 36) // a broken date is clamped
		l.Time = time.Unix(seconds, 0).UTC()
	case key == "author-tz":
		if zone, err := time.Parse("-0700", value); err == nil {
			_, offset := zone.Zone()
			l.Time = l.Time.In(time.FixedZone("", offset))
		}
	}
}

// blameSource returns the start of the command, and the content that it blames.
func (c call) blameSource(ctx context.Context, rel, ref string) (cmd session.Command, content string, _ error) {
	cmd = session.Args("blame", "--line-porcelain", "--no-textconv")
	id, err := c.resolveCommit(ctx, cmp.Or(ref, "HEAD"))
	if err == nil {
		err = c.checkContent(ctx, rel, id)
	}
	if err != nil {
		return cmd, "", err
	}
	if ref == "" {
		if err := c.checkKnown(ctx, []string{c.full(rel)}, id); err != nil {
			return cmd, "", err
		}
		cmd.Args = append(cmd.Args, "--contents", "-")
		cmd.Stdin, err = c.readWorkFile(ctx, rel)
		return cmd, cmd.Stdin, err
	}
	o, err := c.object(ctx, id, rel)
	if err != nil || o.kind != "blob" || o.size > maxBlameBytes {
		return cmd, "", cmp.Or(err, unfitForBlame(rel))
	}
	if _, err := core.Reserve(ctx, int64(o.size)); err != nil {
		return cmd, "", err
	}
	var text strings.Builder
	text.Grow(o.size)
	err = c.Run(ctx, session.Args("cat-file", "blob", o.id), &text)
	cmd.Args = append(cmd.Args, id)
	return cmd, text.String(), err
}

func unfitForBlame(rel string) error {
	return core.Errorf(core.ErrInvalidInput, "%s is not a regular file of at most %d MiB", quote(rel), maxBlameBytes>>20)
}

// readWorkFile follows no link, where git blame would follow one to a folder.
func (c call) readWorkFile(ctx context.Context, rel string) (string, error) {
	missing := core.Errorf(core.ErrNotFound, "%s cannot be read in the work tree; give a ref that has it", quote(rel))
	dir, err := os.OpenRoot(c.root)
	if err != nil {
		return "", missing
	}
	defer dir.Close()
	for name := range strings.SplitSeq(path.Dir(rel), "/") {
		seen, seenErr := dir.Lstat(name)
		if seenErr != nil || !seen.IsDir() {
			return "", missing
		}
		if dir, err = dir.OpenRoot(name); err != nil {
			return "", missing
		}
		defer dir.Close()
		if opened, err := dir.Stat("."); err != nil || !os.SameFile(seen, opened) {
			return "", missing
		}
	}
	seen, err := dir.Lstat(path.Base(rel))
	if err != nil {
		return "", missing
	}
	if !seen.Mode().IsRegular() || seen.Size() > maxBlameBytes {
		return "", unfitForBlame(rel)
	}
	f, err := dir.OpenFile(path.Base(rel), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", missing
	}
	defer f.Close()
	if opened, err := f.Stat(); err != nil || !os.SameFile(seen, opened) {
		return "", missing
	}
	if _, err := core.Reserve(ctx, seen.Size()); err != nil {
		return "", err
	}
	var text strings.Builder
	text.Grow(int(seen.Size()))
	if _, err := io.Copy(&text, io.LimitReader(f, seen.Size())); err != nil {
		return "", missing
	}
	return text.String(), nil
}
