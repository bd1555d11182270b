// Package relay gives dlv standard input and output. Dlv speaks only on a socket, and the
// host cannot reach one in the sandbox. So this program is started again there, and copies.
package relay

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
)

// Argument is the relay's first. The second is the path of dlv.
const Argument = "toolports-dlv-relay"

func init() {
	if len(os.Args) != 3 || os.Args[1] != Argument || os.Getuid() != os.Geteuid() {
		return
	}
	code := 0
	if err := serve(os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	syscall.Exit(code) // os.Exit would run the hooks of a host that is built for coverage or races
}

func serve(dlv string) error {
	dir, err := os.MkdirTemp("", "dlv")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the sandbox removes it too
	// A socket's path may have only about 100 bytes, so it is named from its own folder.
	if err := os.Chdir(dir); err != nil {
		return err
	}
	listener, err := net.Listen("unix", "socket")
	if err != nil {
		return fmt.Errorf("dlv needs a Unix socket, which this sandbox forbids: %w", err)
	}
	cmd := exec.Command(dlv, "dap", "--client-addr", "unix:socket")
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() {
		ended <- cmd.Wait()
		listener.Close()
	}()
	conn, err := listener.Accept()
	if err != nil {
		return <-ended
	}
	listener.Close() // with its name, so that no command can connect
	go func() {
		_, _ = io.Copy(conn, os.Stdin) // either end may go first
		conn.Close()
	}()
	_, _ = io.Copy(os.Stdout, conn)
	return <-ended
}
