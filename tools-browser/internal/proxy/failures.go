package proxy

import "slices"

// maxFailures is how many hosts are remembered between two calls.
const maxFailures = 100

// A Failure is a connection that was refused, or could not be made.
type Failure struct {
	Address string
	Err     error
}

func (p *Proxy) report(address string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	known := slices.ContainsFunc(p.failures, func(f Failure) bool { return f.Address == address })
	if !known && len(p.failures) < maxFailures {
		p.failures = append(p.failures, Failure{address, err})
	}
}

// TakeFailures returns the first failure of each address since it was last called.
func (p *Proxy) TakeFailures() []Failure {
	p.mu.Lock()
	defer p.mu.Unlock()
	failures := p.failures
	p.failures = nil
	return failures
}

// TakeFailure is TakeFailures for one address, and returns nil if it had none.
func (p *Proxy) TakeFailure(address string) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.failures, func(f Failure) bool { return f.Address == address })
	if i >= 0 {
		err = p.failures[i].Err
		p.failures = slices.Delete(p.failures, i, i+1)
	}
	return err
}
