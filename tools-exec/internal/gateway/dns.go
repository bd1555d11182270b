package gateway

import (
	"errors"
	"net"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

// ErrNoNetwork is the error of a lookup when nothing may leave.
var ErrNoNetwork = errors.New("there is no network")

func (g *Gateway) serveNames(conn net.PacketConn) {
	packet := make([]byte, 1500)
	for {
		n, from, err := conn.ReadFrom(packet)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if answer := g.answer(packet[:n]); answer != nil {
			_, _ = conn.WriteTo(answer, from) // a resolver asks again
		}
	}
}

// answer returns nil for what is no question. Whether a host may be reached is
// decided when a connection names it, with its port.
func (g *Gateway) answer(packet []byte) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(packet)
	if err != nil || header.Response {
		return nil
	}
	question, err := parser.Question()
	if err != nil {
		return nil
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, Authoritative: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	host, valid := checkHost(question.Name.String())
	found := address
	switch {
	case !valid || question.Type == dnsmessage.TypePTR:
		reply.RCode = dnsmessage.RCodeNameError
	case host == "localhost" || strings.HasSuffix(host, ".localhost"):
		found = Loopbacks[0]
	case g.Dial == nil: // unlike a server's failure, this is not tried again for minutes
		reply.RCode = dnsmessage.RCodeNameError
		g.Report(Event{Host: host, Err: ErrNoNetwork})
	default:
		g.Report(Event{Host: host})
	}
	if reply.RCode == dnsmessage.RCodeSuccess && question.Type == dnsmessage.TypeA {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: found.As4()},
		}}
	}
	packed, _ := reply.Pack() // nil if the question's name cannot be written again
	return packed
}
