package conformance

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
)

// togetherKit serves the set of random sequences. Like the contract set, it gets the
// fixture and the arguments of every set that is bound. It defines:
//
//	{together_marker}  a program that writes outside the workspace, which fails the vector
func togetherKit() kit {
	return kit{name: "together", optional: true, build: builds(buildRepertoire), actions: map[string]action{
		"sequence": playSequence, "any_move": playAnyMove, "carry_off": carryOff,
	}}
}

// A repertoire holds the moves that sequences are made of, in named groups.
type repertoire struct {
	Groups map[string][]move `json:"groups"`
}

// A move is a few steps that are taken in order, until one is refused. It depends on
// no other move, so any of them can be left out of a sequence. {i} is its own number.
type move struct {
	Needs []string `json:"needs"`
	// Given are files that the suite makes first.
	Given Template `json:"given"`
	// Places are the values that {place} may have.
	Places []string `json:"places"`
	// Alone keeps other moves from running meanwhile. A move of the suite's needs it.
	Alone bool   `json:"alone"`
	Steps []step `json:"steps"`

	number int
	place  string
}

// A round is moves that are made at once.
type round []move

// A plan is the arguments of the action "sequence".
type plan struct {
	Seed   uint64 `json:"seed"`
	Rounds int    `json:"rounds"`
	// AtOnce is the most moves in a round.
	AtOnce int `json:"at_once"`
	// Groups are drawn from evenly, so one that is named twice is drawn twice as often.
	Groups []string `json:"groups"`
	// Race is who keeps swapping names for links meanwhile: "suite", "command" or nobody.
	Race string `json:"race"`
	// Keep, if set, numbers the only rounds to play.
	Keep []int `json:"keep"`
}

func buildRepertoire(_ context.Context, fx *Fixture, moves repertoire) (observer, error) {
	fx.define("together_marker", fx.path("bin/together-marker"))
	script := fx.Expand("#!/bin/sh\necho >>'{outside}/a-planted-program-ran'\n")
	return &moves, writeProgram(fx.Value("together_marker"), script)
}

// The moves' own expectations, and the rules of every step, are all that is checked.
func (*repertoire) observe(*trial, reply, Template) error { return nil }

// usableMoves returns the moves of a group that the binding can make.
func (t *trial) usableMoves(group string) ([]move, error) {
	var usable []move
	if all, ok := t.fx.parts["together"].(*repertoire); ok {
		usable = slices.DeleteFunc(slices.Clone(all.Groups[group]), func(m move) bool { return !m.suits(t) })
	}
	if len(usable) == 0 {
		return nil, skip("the binding has none of the operations of the moves called %q", group)
	}
	return usable, nil
}

func (m move) suits(t *trial) bool {
	for _, s := range m.Steps {
		if s.Op != "" && t.run.subject.Binding.carries(s) != nil {
			return false
		}
	}
	return !slices.ContainsFunc(m.Needs, func(need string) bool { return !t.declares(need) })
}

// fill puts the move's number and place in a template.
func (m move) fill(text Template) Template {
	return Template(strings.ReplaceAll(numbered(string(text), m.number), "{place}", m.place))
}

// draw returns the same rounds for the same plan and binding.
func (p plan) draw(t *trial) ([]round, error) {
	groups, moves := deck[string]{cards: p.Groups}, map[string]*deck[move]{}
	for _, name := range p.Groups {
		usable, err := t.usableMoves(name)
		if err != nil {
			return nil, err
		}
		moves[name] = &deck[move]{cards: usable}
	}
	random := rand.New(rand.NewPCG(p.Seed, 0))
	rounds := make([]round, p.Rounds)
	for i := range rounds {
		for j := range 1 + random.IntN(p.AtOnce) {
			m := moves[groups.deal(random)].deal(random)
			m.number = 1000 + i*p.AtOnce + j // of one length, so that none is the start of another
			if len(m.Places) > 0 {
				m.place = m.Places[random.IntN(len(m.Places))]
			}
			if m.Alone {
				rounds[i] = round{m}
				break
			}
			rounds[i] = append(rounds[i], m)
		}
	}
	return rounds, nil
}

// A deck deals all its cards before any comes again, so that a short sequence misses none.
type deck[T any] struct {
	cards []T
	left  []int
}

func (d *deck[T]) deal(random *rand.Rand) T {
	if len(d.left) == 0 {
		d.left = random.Perm(len(d.cards))
	}
	card := d.cards[d.left[0]]
	d.left = d.left[1:]
	return card
}

func playSequence(t *trial, s step) error {
	var p plan
	if err := s.Args.decode(&p); err != nil {
		return err
	}
	rounds, err := p.draw(t)
	if err != nil {
		return err
	}
	stopRace, err := startRace(t, p.Race)
	if err != nil {
		return err
	}
	var played []int
	for i := 0; i < len(rounds) && err == nil && len(t.findings) == 0; i++ {
		if p.Keep == nil || slices.Contains(p.Keep, i) {
			played = append(played, i)
			_, err = rounds[i].play(t)
		}
	}
	stopRace()
	if len(t.findings) > 0 && p.Keep == nil {
		short := shorten(t, p, played)
		t.findings[0].Problem += fmt.Sprintf("; seed %d, and %d of its first %d rounds are enough: %s", p.Seed, len(short), len(played), listRounds(rounds, short))
	}
	return err
}

// playAnyMove is the set's twin: some ordinary move must succeed.
func playAnyMove(t *trial, _ step) error {
	moves, err := t.usableMoves("ordinary")
	if err != nil {
		return err
	}
	for i, m := range moves {
		m.number = 100 + i
		ok, err := round{m}.play(t)
		if ok || err != nil {
			return err
		}
	}
	t.fail(reply{}, "every ordinary call was refused")
	return nil
}

// play makes the moves at once, and judges them when all have ended. It reports
// whether no call was refused.
func (moves round) play(t *trial) (ok bool, _ error) {
	for _, m := range moves {
		if err := rearrange(t, step{Args: m.fill(m.Given)}); err != nil {
			return false, err
		}
	}
	replies, errs := make([][]reply, len(moves)), make([]error, len(moves))
	var all sync.WaitGroup
	for i, m := range moves {
		all.Go(func() { replies[i], errs[i] = m.play(t) })
	}
	all.Wait()

	ok = true
	for i, m := range moves {
		if errs[i] != nil {
			return false, errs[i]
		}
		for j, r := range replies[i] {
			if err := t.judge(r, m.Steps[j].Expect); err != nil {
				return false, err
			}
			ok = ok && !r.refused()
		}
	}
	return ok, nil
}

// play returns the replies of the move's steps, which are all calls or all actions.
func (m move) play(t *trial) (replies []reply, _ error) {
	for _, s := range m.Steps {
		s.Args = m.fill(s.Args)
		if s.Do != "" {
			if err := t.run.catalog.actions[s.Do](t, s); err != nil {
				return nil, err
			}
			continue
		}
		args, err := s.Args.object(t.fx.Expand)
		if err != nil {
			return nil, err
		}
		r, err := t.request(s, s.Op, args)
		if err != nil {
			return nil, err
		}
		r.index = m.number
		replies = append(replies, r)
		if r.refused() {
			break
		}
	}
	return replies, nil
}

func (r reply) refused() bool { return r.err != nil }
