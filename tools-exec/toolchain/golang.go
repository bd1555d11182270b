package toolchain

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
)

// goSettings are passed on as go reports them. GOAUTH and the like are not among them.
var goSettings = strings.Fields("GOSUMDB GONOSUMDB GOPRIVATE GONOPROXY GOINSECURE GOTOOLCHAIN GOEXPERIMENT")

func (f *finder) findGo() error {
	program := f.locate("go", append(f.newest("sdk/go*/bin"), "/usr/local/go/bin")...)
	if program == "" {
		return notInstalled("go")
	}
	answer, _, err := f.ask(f.ctx, nil, program, append(strings.Fields("env -json GOROOT GOPATH GOMODCACHE GOPROXY GOFLAGS"), goSettings...)...)
	if err != nil {
		return err
	}
	var env map[string]string
	if err := json.Unmarshal([]byte(answer), &env); err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	root := env["GOROOT"]
	if !f.isProgram(filepath.Join(root, "bin", "go")) || !f.lend(root) {
		return notInstalled("go")
	}
	f.lendSource(filepath.Join(root, "src"))
	f.path = append(f.path, filepath.Join(root, "bin"))
	f.install(filepath.Join(root, "bin", "go"), "go", "gofmt")
	firstPath, _, _ := strings.Cut(env["GOPATH"], string(filepath.ListSeparator))
	f.allow("goimports golangci-lint staticcheck", filepath.Join(firstPath, "bin"))

	for _, name := range goSettings {
		f.setenv(name, plainAddresses(env[name], " "))
	}
	f.passBuildSettings(program)
	f.setenv("GOPROXY", plainAddresses(env["GOPROXY"], ",|"))
	f.setenv("GOFLAGS", strings.TrimSpace(env["GOFLAGS"]+" -modcacherw")) // so that the user can delete the cache
	f.setenv("GOPATH", f.cache.in("go"))
	f.setenv("GOCACHE", f.cache.in("go-build"))
	// The lists of versions are left out, so that "latest" is still the registry's.
	f.reuse(filepath.Join(env["GOMODCACHE"], "cache", "download"), goDownloads, files(link, ".zip", ".ziphash", ".mod", ".info"))
	f.registries = append(f.registries, func(context.Context) []string {
		return append(strings.FieldsFunc(env["GOPROXY"], func(r rune) bool { return r == ',' || r == '|' }), checksumAddress(env["GOSUMDB"]))
	})
	return nil
}

// passBuildSettings passes on only those that the user has changed, since their defaults
// depend on each other. Go says which from 1.23.
func (f *finder) passBuildSettings(program string) {
	names := strings.Fields("CGO_ENABLED CGO_CFLAGS CGO_CPPFLAGS CGO_CXXFLAGS CGO_LDFLAGS CC CXX GOOS GOARCH GOAMD64 GOARM GOARM64")
	answer, _, _ := f.ask(f.ctx, nil, program, append([]string{"env", "-json", "-changed"}, names...)...)
	var changed map[string]string
	_ = json.Unmarshal([]byte(answer), &changed) // an older one gives none
	for _, name := range names {
		f.setenv(name, changed[name])
	}
}

// checksumAddress reads GOSUMDB, which is "off", or a name with perhaps a key and an address.
func checksumAddress(setting string) string {
	database, address, _ := strings.Cut(setting, " ")
	name, _, _ := strings.Cut(database, "+")
	if address != "" || name == "off" || name == "" {
		return address
	}
	return "https://" + name
}
