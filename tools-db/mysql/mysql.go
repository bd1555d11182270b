// Package mysql connects package dbtools to MySQL and MariaDB.
//
// A read-only transaction alone does not hold here: DDL ends it, and SET
// STATEMENT lifts it. So the server's parser must first accept the text as a
// subquery, and the session is read-only as well as the transaction. That does
// not keep a stored function from the server's files and settings, so a query
// may call only those that are declared to read. Each call has
// a connection of its own, and a call that ends early is killed on the server.
//
// The account's grants are the real boundary: give reads an account that has
// only SELECT, and writes another through [dbtools.Database.WriteSource].
// Accounts with FILE, SUPER or other rights over the server are refused.
package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	client "github.com/go-sql-driver/mysql"

	"example.com/toolports.git/core"
	dbtools "example.com/toolports.git/tools-db"
	"example.com/toolports.git/tools-db/internal/engine"
	"example.com/toolports.git/tools-db/internal/sqltext"
)

// URL returns the database at mysql://USER:PASSWORD@HOST:PORT/DATABASE, or the
// same with mariadb://. It takes these parameters:
//
//	socket=PATH   a Unix socket, in place of the host
//	tls=MODE      true (verified), skip-verify, preferred (the default) or false
//	tls-ca=FILE   verify the server against these certificates
func URL(url string) dbtools.Source {
	var source dbtools.Source
	engine.Fill(&source, sqltext.MySQL, func(config engine.Config) (engine.Driver[dbtools.Table], error) {
		server, err := parse(url)
		if err != nil {
			return nil, err
		}
		return &driver{config: config, server: server, slots: engine.NewSlots()}, nil
	})
	return source
}

// parse builds the configuration itself, so that no URL can switch on several
// statements in a call, or the upload of local files.
func parse(raw string) (*client.Config, error) {
	u, err := engine.ParseURL(raw, "mysql", "mariadb")
	if err != nil {
		return nil, err
	}
	query, err := url.ParseQuery(u.RawQuery)
	take := func(key string) string {
		defer query.Del(key)
		return query.Get(key)
	}
	socket, mode, authority := take("socket"), take("tls"), take("tls-ca")
	server := client.NewConfig()
	server.User, server.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	server.Passwd, _ = u.User.Password()
	server.Timeout, server.Logger = 10*time.Second, &client.NopLogger{}
	server.Net, server.Addr, server.TLSConfig = "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306")), cmp.Or(mode, "preferred")
	if socket != "" {
		server.Net, server.Addr, server.TLSConfig = "unix", socket, mode
	}
	switch {
	case err != nil || len(query) > 0:
		return nil, core.Errorf(core.ErrInvalidInput, "the URL's only parameters are socket, tls and tls-ca")
	case server.DBName == "" || u.Hostname() == "" && socket == "":
		return nil, core.Errorf(core.ErrInvalidInput, "the URL needs a host or a socket, and a database")
	case authority != "":
		pem, _ := os.ReadFile(authority) // it then has no certificates
		server.TLS = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: u.Hostname()}
		if !server.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return nil, core.Errorf(core.ErrInvalidInput, "the URL's tls-ca is not a readable file of certificates")
		}
	}
	if _, err := client.NewConnector(server); err != nil {
		return nil, core.Errorf(core.ErrInvalidInput, "the URL's tls must be true, skip-verify, preferred or false")
	}
	return server, nil
}
