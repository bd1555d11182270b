package proxy

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"io"
	"net"
	"sync"
	"time"
)

const (
	tlsHandshake     = 22 // the first byte of a TLS connection
	maxGreetingBytes = 128 << 10
)

// readGreeting returns the server's name in a TLS greeting, and the bytes that it has read.
// An encrypted second name (ECH) cannot be refused: Chromium puts a false one in every
// greeting, and its headless shell has no setting against that.
func readGreeting(from io.Reader) (name string, greeting []byte, valid bool) {
	var seen bytes.Buffer
	note := func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		name, valid = hello.ServerName, true
		return nil, io.EOF
	}
	recorded := io.TeeReader(io.LimitReader(from, maxGreetingBytes), &seen)
	_ = tls.Server(mute{reader: recorded}, &tls.Config{GetConfigForClient: note}).Handshake() // note stops it
	return name, seen.Bytes(), valid
}

// A mute connection reads, and says nothing.
type mute struct {
	net.Conn
	reader io.Reader
}

func (m mute) Read(p []byte) (int, error) { return m.reader.Read(p) }
func (mute) Write(p []byte) (int, error)  { return len(p), nil }

// newLocalTLS stands in for local servers. The browser takes any certificate from those,
// and from no other, so nothing is told to trust this one.
func newLocalTLS() *tls.Config {
	certificate := sync.OnceValues(newCertificate)
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate() }}
}

func newCertificate() (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, DNSNames: []string{"localhost"},
		NotBefore: now.AddDate(0, 0, -1), NotAfter: now.AddDate(1, 0, 0),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, err
}
