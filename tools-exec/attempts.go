package exectools

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-exec/internal/gateway"
)

// maxAttempts bounds the hosts that are remembered for one command.
const maxAttempts = 200

// attempts are what was tried on the network while a command ran. Programs seldom show
// why a proxy refused them, so the result has to.
type attempts struct {
	mu     sync.Mutex
	events []gateway.Event
	told   int
}

// add keeps the first event of each kind for a host and port.
func (a *attempts) add(event gateway.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	same := func(e gateway.Event) bool {
		return e.Host == event.Host && e.Port == event.Port && (e.Err == nil) == (event.Err == nil)
	}
	if len(a.events) < maxAttempts && !slices.ContainsFunc(a.events, same) {
		a.events = append(a.events, event)
	}
}

// notes names the refusals that it has not named before. For a command that failed, it
// also names a host that was looked up and never dialled.
func (a *attempts) notes(failed bool) (notes []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, e := range a.events[a.told:] {
		dialled := func(other gateway.Event) bool { return other.Host == e.Host && other.Port > 0 }
		switch {
		case errors.Is(e.Err, gateway.ErrNoNetwork):
			notes = append(notes, fmt.Sprintf("Sandbox: there is no network, so %s was not found. The user can grant it with --exec-host %[1]s (Dial in Go).", e.Host))
		case e.Err != nil:
			notes = append(notes, fmt.Sprintf("Sandbox: no connection to %s: %s.", net.JoinHostPort(e.Host, strconv.Itoa(e.Port)), reason(e.Err)))
		case failed && !slices.ContainsFunc(a.events, dialled):
			notes = append(notes, fmt.Sprintf("Sandbox: %s was looked up and not reached. Only HTTP and TLS are carried, to port 80, 443, "+
				"or one that the user grants with --exec-host %[1]s:PORT.", e.Host))
		}
	}
	a.told = len(a.events)
	const shown = 3
	if len(notes) > shown {
		notes = append(notes[:shown], fmt.Sprintf("Sandbox: %d more hosts were not reached.", len(notes)-shown))
	}
	return notes
}

// reason shows only a message that was written for the model. Others name the host's addresses.
func reason(err error) string {
	if e, ok := errors.AsType[*core.Error](err); ok {
		return core.Clip(e.Message, 400)
	}
	return "it failed"
}
