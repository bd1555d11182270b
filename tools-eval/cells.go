package evaltools

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-eval/internal/kernel"
)

// A Language is one in which cells can be written. The packages js and python make them.
type Language = kernel.Language

// Options configures [Cells]. Every field is optional.
type Options struct {
	// Log lets another process rebuild the state. By default the log is in memory,
	// until the conversation is forgotten.
	Log Log
	// PolicyVersion stands for the host's rules about what may be read. Results that
	// were logged under another version are not given to a cell again.
	PolicyVersion string
	// Results has, by a tool's name, a value of each type that its Data can have, for
	// tools.help. Of any other tool, help shows the type that it last returned.
	Results map[string][]any

	// Timeout is for a cell that names none. The default is 30 seconds.
	Timeout time.Duration
	// MaxTimeout is the most that a cell may name. The default is 10 minutes.
	MaxTimeout time.Duration
	// MaxCalls is how many tool calls one cell may make. The default is 5,000.
	MaxCalls int
	// MaxLogBytes bounds the log of one conversation and language. Later cells still
	// run, and cannot be restored. The default is 32 MiB.
	MaxLogBytes int
	// MaxIdleInterpreters is how many interpreters are kept between cells. The one that was used
	// longest ago is ended, and rebuilt when it is needed. The default is 16.
	MaxIdleInterpreters int
}

// Cells holds the state of every conversation's cells. It is safe for concurrent use.
type Cells struct {
	opts      Options
	languages []*kernel.Spec
	// seenTypes has the reflect.Type of the Data that each tool last returned.
	seenTypes sync.Map

	mu       sync.Mutex
	sessions map[sessionKey]*session // nil once closed
	// recent are the sessions that may have an interpreter, the latest last.
	recent []*session
}

type sessionKey struct{ namespace, root, conversation, language string }

// New returns cells in the given languages, of which the first is the default. It starts nothing.
func New(languages []Language, opts Options) (*Cells, error) {
	opts.MaxTimeout = cmp.Or(opts.MaxTimeout, max(opts.Timeout, 10*time.Minute))
	opts.Timeout = cmp.Or(opts.Timeout, min(opts.MaxTimeout, 30*time.Second))
	opts.MaxCalls = cmp.Or(opts.MaxCalls, 5000)
	opts.MaxLogBytes = cmp.Or(opts.MaxLogBytes, 32<<20)
	opts.MaxIdleInterpreters = cmp.Or(opts.MaxIdleInterpreters, 16)
	if opts.Timeout < 0 || opts.Timeout > opts.MaxTimeout || min(opts.MaxCalls, opts.MaxLogBytes, opts.MaxIdleInterpreters) < 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "no limit on cells can be negative, nor Timeout above MaxTimeout")
	}
	c := &Cells{opts: opts, sessions: map[sessionKey]*session{}}
	for _, language := range languages {
		spec := kernel.SpecOf(language)
		if spec == nil || c.language(spec.Name) != nil {
			return nil, core.Errorf(core.ErrInvalidInput, "each language must come from its package's New, and be given once")
		}
		c.languages = append(c.languages, spec)
	}
	if len(c.languages) == 0 {
		return nil, core.Errorf(core.ErrInvalidInput, "cells need a language")
	}
	return c, nil
}

// language returns the one of that name, the default for "", or nil.
func (c *Cells) language(name string) *kernel.Spec {
	for _, spec := range c.languages {
		if name == "" || name == spec.Name {
			return spec
		}
	}
	return nil
}

// session returns the state that a call is for, with no interpreter if it is new.
func (c *Cells) session(call core.Call, spec *kernel.Spec) (*session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sessions == nil {
		return nil, core.Errorf(core.ErrUnavailable, "the cells are closed")
	}
	key := sessionKey{call.Namespace, call.Root, call.Conversation, spec.Name}
	if c.sessions[key] == nil {
		s := &session{cells: c, spec: spec, log: cmp.Or[Log](c.opts.Log, &memoryLog{}), turn: make(chan struct{}, 1)}
		s.alive, s.kill = context.WithCancel(context.Background())
		c.sessions[key] = s
	}
	return c.sessions[key], nil
}

// used notes that a session has run a cell, and ends the interpreters that are too many.
func (c *Cells) used(s *session) {
	c.mu.Lock()
	c.recent = slices.DeleteFunc(c.recent, func(other *session) bool { return other == s || other.alive.Err() != nil })
	c.recent = append(c.recent, s)
	excess := max(len(c.recent)-c.opts.MaxIdleInterpreters, 0)
	oldest := slices.Clone(c.recent[:excess])
	c.recent = slices.Delete(c.recent, 0, excess)
	c.mu.Unlock()
	for _, old := range oldest {
		select {
		case old.turn <- struct{}{}:
			old.dropKernel()
			<-old.turn
		default: // it is running a cell, and is counted again after that
		}
	}
}

// Forget ends a conversation's interpreters, and any cell that they are running. What
// [Options.Log] holds stays there, for a conversation that is resumed.
func (c *Cells) Forget(conversation string) {
	var ended []*session
	c.mu.Lock()
	for key, s := range c.sessions {
		if key.conversation == conversation {
			ended = append(ended, s)
			delete(c.sessions, key)
		}
	}
	c.mu.Unlock()
	closeSessions(ended)
}

// Close ends every interpreter.
func (c *Cells) Close() error {
	c.mu.Lock()
	ended := slices.Collect(maps.Values(c.sessions))
	c.sessions = nil
	c.mu.Unlock()
	closeSessions(ended)
	return nil
}

// closeSessions cancels them all first, since one's cell may be waiting for another's.
func closeSessions(sessions []*session) {
	for _, s := range sessions {
		s.kill()
	}
	for _, s := range sessions {
		s.turn <- struct{}{}
		s.dropKernel()
		s.log = nil
		<-s.turn
	}
}
