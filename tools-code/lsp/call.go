package lsp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-code/internal/source"
)

// A call is the work of one question, on one state of the files.
type call struct {
	*Servers
	owner    *owner
	snapshot *source.Snapshot
	// readyBy is when it stops waiting for a server to be ready.
	readyBy time.Time

	used  []*instance
	texts map[string]*source.Text
	// unreserved is how many bytes of those the memory budget does not know of yet.
	unreserved int
	// mentions has, for a word, the source files that hold it.
	mentions map[string][]string

	// unready are the servers that were not ready in time. Failed has each language that
	// was tried, with the reason if it has no server.
	unready []*instance
	failed  map[string]error
	// gaps say why the answer may lack something.
	gaps, notes []string
	denied      int
}

// ask runs a question. If a server crashes or has to be stopped meanwhile, it does so once more.
func (s *Servers) ask(ctx context.Context, question func(context.Context, *call) error) error {
	readyBy := time.Now().Add(s.opts.Timeout)
	limited, cancel := core.WithWorkLimit(ctx, s.opts.Timeout+s.opts.Timeout/4)
	defer cancel()
	err := s.owners.Use(limited, func(ctx context.Context, o *owner) error {
		for retried := false; ; retried = true {
			snapshot, err := s.scan(ctx)
			if err != nil {
				return err
			}
			c := s.newCall(o, snapshot, readyBy)
			err = c.run(ctx, question)
			crashed := err != nil && slices.ContainsFunc(c.used, func(in *instance) bool { return in.crash() != nil })
			if retried || !crashed && !errors.Is(err, errExposed) {
				return err
			}
		}
	})
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return core.Errorf(core.ErrTimeout, "the language server has not answered, and may still be loading the project. It goes on meanwhile, so ask again")
	}
	return err
}

func (s *Servers) newCall(o *owner, snapshot *source.Snapshot, readyBy time.Time) *call {
	o.begin(snapshot)
	snapshot.Settle()
	return &call{
		Servers: s, owner: o, snapshot: snapshot, readyBy: readyBy,
		texts: map[string]*source.Text{}, mentions: map[string][]string{}, failed: map[string]error{},
	}
}

// run lets nothing out that fails the guard, since even an error may hold a server's words.
func (c *call) run(ctx context.Context, question func(context.Context, *call) error) error {
	err := question(ctx, c)
	if refusal := c.checkUsed(context.WithoutCancel(ctx)); refusal != nil {
		return refusal
	}
	return err
}

// use returns a server that knows of every change. Unless it is then among c.unready, it is ready.
func (c *call) use(ctx context.Context, server *Server) (*instance, error) {
	if _, tried := c.failed[server.Language]; !tried {
		c.failed[server.Language] = c.ready(ctx, server)
	}
	return c.owner.instances[server.Language], c.failed[server.Language]
}

func (c *call) ready(ctx context.Context, server *Server) error {
	in, err := c.current(ctx, server)
	if err != nil {
		return err
	}
	c.used = append(c.used, in)
	if err := in.catchUp(ctx, c.snapshot); err != nil {
		return err
	}
	waiting, cancel := context.WithDeadline(ctx, c.readyBy)
	defer cancel()
	err = in.awaitReady(waiting)
	if errors.Is(err, core.ErrTimeout) && ctx.Err() == nil {
		c.unready = append(c.unready, in)
		c.gap("%s is still loading the project; ask again", in.name())
		return nil
	}
	return err
}

// current returns a running server that can follow the changes, and starts one if need be.
func (c *call) current(ctx context.Context, server *Server) (*instance, error) {
	if in := c.owner.instances[server.Language]; in != nil {
		why, err := c.whyReplace(ctx, in)
		if why == "" {
			return in, err
		}
		c.stop(in)
		if in.startErr == nil {
			c.note("%s was restarted: %s.", in.name(), why)
		}
	}
	if err := c.makeRoom(); err != nil {
		return nil, err
	}
	in := c.launch(server, c.snapshot)
	if c.owner.instances == nil {
		c.owner.instances = map[string]*instance{}
	}
	c.owner.instances[server.Language] = in
	return in, in.awaitStart(ctx)
}

// whyReplace returns why a server must make way for a new one, or "".
func (c *call) whyReplace(ctx context.Context, in *instance) (string, error) {
	hasStarted := in.awaitStart(ctx) == nil
	switch {
	case ctx.Err() != nil:
		return "", core.ContextError(ctx)
	case !hasStarted: // it may have been installed since
		return "it did not start", nil
	}
	err := in.checkDenied(ctx)
	if errors.Is(err, errExposed) {
		return "the protected paths changed", nil
	}
	if err != nil {
		return "", err
	}
	if crash := in.crash(); crash != nil {
		return oneLine(source.Reason(crash)), nil
	}
	return in.whyRestart(c.snapshot, c.opts.FixedView), nil
}

func (c *call) stop(in *instance) {
	in.close()
	delete(c.owner.instances, in.Language)
	c.running.Add(-1)
}

// text returns a file, and the same text for the rest of the call.
func (c *call) text(ctx context.Context, name string) (*source.Text, error) {
	if c.texts[name] == nil {
		text, err := c.reader.Text(ctx, name)
		if err != nil {
			return nil, err
		}
		if err := c.keep(ctx, len(text.Body)); err != nil {
			return nil, err
		}
		c.texts[name] = text
	}
	return c.texts[name], nil
}

// keep reserves memory until the call ends, in steps that most calls never reach.
func (c *call) keep(ctx context.Context, bytes int) error {
	const stepBytes = 1 << 20
	c.unreserved += bytes
	if c.unreserved < stepBytes {
		return nil
	}
	_, err := core.Reserve(ctx, int64(c.unreserved))
	c.unreserved = 0
	return err
}

// sourceFile returns the name of a file that the model gives, and its server.
func (c *call) sourceFile(ctx context.Context, path string) (string, *Server, error) {
	name := c.reader.Name(path)
	if _, err := c.text(ctx, name); err != nil {
		return "", nil, err
	}
	server := c.serverOf(name)
	if server == nil {
		return "", nil, core.Errorf(core.ErrInvalidInput, "%q is in none of the granted languages: %s", core.Clip(name, 200), strings.Join(c.languages(), ", "))
	}
	return name, server, nil
}

// sources returns, in order, the source files in a folder.
func (c *call) sources(dir string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.snapshot.Files)), func(name string) bool {
		return !isBelow(dir, name) || c.serverOf(name) == nil
	})
}

// mentioning returns, in order, a server's files that hold a word.
func (c *call) mentioning(ctx context.Context, server *Server, word string) ([]string, error) {
	if c.mentions[word] == nil {
		found, err := c.search(ctx, c.sources("."), []string{word})
		if err != nil {
			return nil, err
		}
		c.mentions[word] = append([]string{}, found...)
	}
	return slices.DeleteFunc(slices.Clone(c.mentions[word]), func(name string) bool { return !server.isSource(name) }), nil
}

// search returns those of the files that hold any of the words.
func (c *call) search(ctx context.Context, names, words []string) (found []string, _ error) {
	var unread []string
	for _, name := range names {
		text, err := c.reader.Text(ctx, name)
		switch {
		case ctx.Err() != nil:
			return nil, core.ContextError(ctx)
		case err != nil:
			unread = append(unread, name)
		case slices.ContainsFunc(words, func(word string) bool { return source.HasWord(text.Body, word) }):
			found = append(found, name)
		}
	}
	if len(unread) > 0 {
		c.gap("%s cannot be read as UTF-8 text", some(unread))
	}
	return found, nil
}

func (c *call) note(format string, args ...any) {
	c.notes = addOnce(c.notes, fmt.Sprintf(format, args...))
}

func (c *call) gap(format string, args ...any) {
	c.gaps = addOnce(c.gaps, fmt.Sprintf(format, args...))
}

func addOnce(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// isBelow reports whether a name is dir, or lies in it.
func isBelow(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// some lists the first few names, and counts the rest.
func some(names []string) string {
	const shown = 8
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// count puts a number before a noun.
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}
