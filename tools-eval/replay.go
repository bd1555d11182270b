package evaltools

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"slices"
	"time"

	"example.com/toolports.git/tools-eval/internal/history"
	"example.com/toolports.git/tools-eval/internal/kernel"
)

// replay runs a finished cell again, and reports whether it went as it did before. It has
// no Toolset, so it cannot repeat an effect. Only an exact language must also show the same.
func replay(ctx context.Context, k *kernel.Process, cell *history.Cell, exact bool) bool {
	// The margin is for a slower or busier machine.
	ctx, cancel := context.WithTimeout(ctx, 2*cell.Timeout+10*time.Second)
	defer cancel()
	p := &playback{kernel: k, answers: slices.Clone(cell.End.Answers)}
	shown := sha256.New()
	k.Send(ctx, kernel.Request{Kind: kernel.Run, Cell: cell.Number, Code: cell.Code, Seed: cell.Seed, Clock: cell.End.Clock}, nil)
	for onTrack := true; onTrack; {
		var event kernel.Event
		select {
		case event = <-k.Events:
		case <-ctx.Done():
		}
		switch event.Kind {
		case kernel.Print:
			_, _ = io.WriteString(shown, event.Text) // a hash never fails
		case kernel.Figure:
		case kernel.Call:
			p.open = append(p.open, question{event.ID, history.Question(event)})
			onTrack = len(p.open) <= len(p.answers)
		case kernel.Help:
			onTrack = p.answer(ctx, &[]question{{event.ID, history.Question(event)}}, false)
		case kernel.Wait:
			onTrack = p.answer(ctx, &p.open, event.Sleep > 0)
		case kernel.Done:
			sameCourse := len(p.answers) == 0 && !event.OutOfMemory && (event.Error != "") == cell.End.Threw
			return sameCourse && (!exact || digest(shown, event) == cell.End.Output)
		default: // the kernel or the time has ended
			onTrack = false
		}
	}
	return false
}

// A playback answers a cell from its log.
type playback struct {
	kernel *kernel.Process
	// answers have not been given yet, and open are the calls that wait for one.
	answers []history.Answer
	open    []question
}

type question struct {
	id     int
	digest string
}

// answer gives the earliest answer that fits one of the questions, or a timer. That is the
// next one, unless threads have asked in another order.
func (p *playback) answer(ctx context.Context, questions *[]question, hasTimer bool) bool {
	for i, answer := range p.answers {
		isTimer := answer.Question == ""
		asked := slices.Index(*questions, question{answer.ID, answer.Question})
		if asked < 0 {
			asked = slices.IndexFunc(*questions, func(q question) bool { return q.digest == answer.Question })
		}
		if asked < 0 && (!isTimer || !hasTimer) {
			continue
		}
		copy(p.answers[1:], p.answers[:i])
		p.answers = p.answers[1:]
		if isTimer {
			p.kernel.Send(ctx, kernel.Request{Kind: kernel.Wake}, nil)
			return true
		}
		lines, err := answer.Lines()
		if err != nil {
			return false
		}
		p.kernel.Send(ctx, kernel.Request{Kind: kernel.Answer, ID: (*questions)[asked].id}, lines)
		*questions = slices.Delete(*questions, asked, asked+1)
		return true
	}
	return false
}

// digest ends the hash of what a cell printed with how it ended.
func digest(printed hash.Hash, done kernel.Event) string {
	fmt.Fprintf(printed, "\x00%s\x00%s\x00%v", done.Text, done.Error, done.Clock)
	return hex.EncodeToString(printed.Sum(nil)[:16])
}
