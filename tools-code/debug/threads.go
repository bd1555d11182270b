package debug

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"example.com/toolports.git/tools-code/debug/internal/dap"
)

const (
	// maxThreads is how many are looked at, and shownThreads how many are named.
	maxThreads, shownThreads = 50, 5
)

func (s *session) threads(ctx context.Context) (ids []int, _ error) {
	var reply struct{ Threads []struct{ ID int } }
	err := s.client.Call(ctx, "threads", dap.Object{}, &reply)
	for _, thread := range reply.Threads[:min(len(reply.Threads), maxThreads)] {
		ids = append(ids, thread.ID)
	}
	return ids, err
}

func (s *session) pause(ctx context.Context) error {
	ids, err := s.threads(ctx)
	if len(ids) == 0 {
		return err
	}
	return s.client.Call(ctx, "pause", dap.Object{"threadId": ids[0]}, nil)
}

// surveyThreads is for a pause or a deadlock, which stops in a thread that may be the
// runtime's. It moves such a stop to one that is in the project's code, and returns a note
// for each other that is.
func (s *session) surveyThreads(ctx context.Context, stop *dap.Stopped) (notes []string) {
	frames, _ := s.frames(ctx, stop.ThreadID) // it may have none
	isOwn := slices.ContainsFunc(frames, s.isOwn)
	if isOwn && stop.Reason != "pause" || stop.Reason == "step" || stop.Reason == "breakpoint" {
		return nil
	}
	ids, _ := s.threads(ctx) // the stop can be shown without them
	for _, id := range ids {
		frames, _ := s.frames(ctx, id)
		own := slices.IndexFunc(frames, s.isOwn)
		switch {
		case own < 0 || id == stop.ThreadID:
		case !isOwn:
			stop.ThreadID, isOwn = id, true
		default:
			notes = append(notes, "Another thread is in "+s.frameOf(frames, own).describe()+".")
		}
	}
	if len(notes) > shownThreads {
		return append(notes[:shownThreads], fmt.Sprintf("So are at least %d more.", len(notes)-shownThreads))
	}
	return notes
}

// blockedThreads says where the threads of a Python program are, which debugpy can tell while they run.
func (s *session) blockedThreads(ctx context.Context) (notes []string) {
	ids, _ := s.threads(ctx) // the report stands without them
	for _, id := range ids[:min(len(ids), shownThreads)] {
		frames, _ := s.frames(ctx, id)
		if own := slices.IndexFunc(frames, s.isOwn); own >= 0 {
			notes = append(notes, "A thread is in "+s.frameOf(frames, own).describe()+".")
		}
	}
	return notes
}

// linuxSignals are the usual causes of a stop.
var linuxSignals = map[int]string{2: "SIGINT", 4: "SIGILL", 5: "SIGTRAP", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 11: "SIGSEGV", 13: "SIGPIPE", 15: "SIGTERM"}

// signalName asks gdb, whose event does not say.
func (s *session) signalName(ctx context.Context, frame dap.Frame) string {
	number, _ := strconv.Atoi(s.evaluate(ctx, frame, "$_siginfo.si_signo", cellSize)) // no signal has the number 0
	return linuxSignals[number]
}
