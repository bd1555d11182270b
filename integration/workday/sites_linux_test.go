package workday

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// All the sites share one address, as those behind a content network do. inner.test has another.
const (
	siteAddress  = "127.0.0.9"
	otherAddress = "127.0.0.10"
)

var siteNames = []string{"registry.test", "allowed.test", "cdn.allowed.test", "other.test"}

// sites are the handlers of the tests, each under the first name of the path.
var (
	sites     sync.Map
	siteCount atomic.Int32
)

// authority is the file of the certificate that signed the sites' own.
func authority() string { return scratch + "/authority.pem" }

func serveSites() error {
	certificate, err := newCertificate()
	if err != nil {
		return err
	}
	server := &http.Server{
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}}, ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			name, _, _ := strings.Cut(r.URL.Path[1:], "/")
			handler, ok := sites.Load(name)
			if !ok {
				handler = http.NotFoundHandler()
			}
			http.StripPrefix("/"+name, handler.(http.Handler)).ServeHTTP(w, r)
		}),
	}
	for _, address := range []string{siteAddress + ":80", otherAddress + ":80", siteAddress + ":8080", siteAddress + ":443"} {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		if strings.HasSuffix(address, ":443") {
			listener = tls.NewListener(listener, server.TLSConfig.Clone())
		}
		go func() { _ = server.Serve(listener) }() // until the process ends
	}
	return nil
}

func newCertificate() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	signer := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test authority"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	signerDER, err := x509.CreateCertificate(rand.Reader, signer, signer, key.Public(), key)
	if err == nil {
		signer, err = x509.ParseCertificate(signerDER)
	}
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: siteNames[0]}, NotBefore: from, NotAfter: until, DNSNames: siteNames}
	leafDER, err := x509.CreateCertificate(rand.Reader, leaf, signer, key.Public(), key)
	err = errors.Join(err, os.WriteFile(authority(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signerDER}), 0o644))
	return tls.Certificate{Certificate: [][]byte{leafDER}, PrivateKey: key}, err
}

// A site serves one test at every name, and remembers what was asked of it.
type site struct {
	// path is where it is, with no slash at the end.
	path string

	mu       sync.Mutex
	requests []*http.Request
}

func newSite(t testing.TB, handler http.HandlerFunc) *site {
	t.Helper()
	needs(t, unavailable)
	name := fmt.Sprint("site", siteCount.Add(1))
	s := &site{path: "/" + name}
	sites.Store(name, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Clone(r.Context()))
		s.mu.Unlock()
		handler(w, r)
	}))
	return s
}

// take returns the requests since it was last called.
func (s *site) take() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

func greet(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "hello from "+r.Host) }
