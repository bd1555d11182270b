// Package starter makes a project's first configuration.
package starter

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	"example.com/toolports.git/tools-exec/toolchain"
	httptools "example.com/toolports.git/tools-http"
)

// A Plan is what a configuration will grant.
type Plan struct {
	// Root is the project, and File where the configuration goes.
	Root, File string

	toolchains []string
	code       kit.Code
	// missing says why a toolchain that the project uses is not granted, and optional why a
	// language server or a debugger is not, which the agent can work without.
	missing, optional []string
	hosts             []string
	// addresses are those of the hosts that are not public.
	addresses []string
	hasDotEnv bool
	// repository is the project's own folder or the nearest above it that has a .git, or "".
	repository string
}

// Examine looks at the names of a project's files, and at the user's toolchains. If file
// is empty, it chooses one. It fails if that exists.
func Examine(ctx context.Context, dir, file string) (*Plan, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", root)
	}
	if kit.TooWide(root) {
		return nil, fmt.Errorf("%s is or holds your home folder; run init in a project, or name one with --root", root)
	}
	p := &Plan{Root: root}
	if err := p.chooseFile(file); err != nil {
		return nil, err
	}
	for _, name := range toolchain.Detect(root) {
		set, err := toolchain.Find(ctx, root, []string{name}, toolchain.Options{})
		if e, ok := errors.AsType[*core.Error](err); ok {
			p.missing = append(p.missing, e.Message)
			continue
		}
		if err != nil {
			return nil, err
		}
		p.toolchains = append(p.toolchains, name)
		for _, address := range set.Registries(ctx) {
			p.addRegistry(ctx, address)
		}
	}
	p.findCodeTools(ctx)
	_, err = os.Lstat(filepath.Join(root, ".env"))
	p.hasDotEnv = err == nil
	p.repository = repositoryOf(root)
	return p, nil
}

func repositoryOf(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

func (p *Plan) chooseFile(file string) error {
	physical, _ := core.FollowLinks(p.Root)
	if file == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return fmt.Errorf("%w; name a file with --output", err)
		}
		sum := sha256.Sum256([]byte(physical)) // two projects may have one name
		file = filepath.Join(dir, "toolports", fmt.Sprintf("%s-%x.toml", filepath.Base(physical), sum[:3]))
	}
	p.File = file
	target, links := core.FollowLinks(file)
	for _, step := range append(links, target) {
		if rel, err := filepath.Rel(physical, step); err == nil && filepath.IsLocal(rel) {
			return fmt.Errorf("%s is in the project, where a branch or a tool could change what is granted; name a file outside it with --output", file)
		}
	}
	if _, err := os.Lstat(file); err == nil {
		return ExistsError{p.File}
	}
	return nil
}

// An ExistsError says that the configuration is there already.
type ExistsError struct{ File string }

func (e ExistsError) Error() string {
	return e.File + " exists, and was left as it is; edit it, delete it, or name another file with --output"
}

func (p *Plan) addRegistry(ctx context.Context, address string) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return
	}
	host := u.Hostname()
	if slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, host) { // it is forwarded, which needs a port and no address
		p.hosts = addOnce(p.hosts, net.JoinHostPort("localhost", cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])))
		return
	}
	p.hosts = addOnce(p.hosts, u.Host)
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // a refusal later names the grant
	for _, addr := range addrs {
		if isOwnNetwork(ctx, addr.Unmap()) {
			p.addresses = addOnce(p.addresses, addr.Unmap().String())
		}
	}
}

// ownNetworks are the ranges of machines, companies and VPNs.
var ownNetworks = strings.Fields("127.0.0.0/8 ::1/128 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 fc00::/7")

// isOwnNetwork is false for a cloud's metadata address, although some lie in those ranges.
// The guard of http_get knows which, and is asked with a dialer that opens nothing.
func isOwnNetwork(ctx context.Context, addr netip.Addr) (admitted bool) {
	opts := httptools.Options{Dial: func(context.Context, string, string) (net.Conn, error) {
		admitted = true
		return nil, errors.ErrUnsupported
	}}
	for _, text := range ownNetworks {
		if prefix := netip.MustParsePrefix(text); prefix.Contains(addr) {
			opts.AllowAddrs = append(opts.AllowAddrs, prefix)
		}
	}
	web, err := httptools.New(opts)
	if err != nil {
		return false
	}
	defer web.Close()
	_, _ = web.DialContext(ctx, "tcp", netip.AddrPortFrom(addr, 443).String()) // it always fails
	return admitted && len(opts.AllowAddrs) > 0
}

func addOnce(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Write makes the file, unless it has appeared meanwhile.
func (p *Plan) Write() error {
	if err := os.MkdirAll(filepath.Dir(p.File), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(p.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return ExistsError{p.File}
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(p.text())
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(p.File))
	}
	return nil
}
