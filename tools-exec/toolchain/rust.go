package toolchain

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/toolports.git/tools-exec/internal/place"
)

// cargoSettings are those of config.toml that commands get.
type cargoSettings struct {
	Source     map[string]cargoSource   `toml:"source,omitempty"`
	Registries map[string]cargoRegistry `toml:"registries,omitempty"`
	Registry   struct {
		Default string `toml:"default,omitempty"`
	} `toml:"registry,omitempty"`
	HTTP struct {
		CAInfo string `toml:"cainfo,omitempty"`
	} `toml:"http,omitempty"`
	Build struct {
		Jobs      any `toml:"jobs,omitempty"`      // a number, or a word
		RustFlags any `toml:"rustflags,omitempty"` // text, or a list
	} `toml:"build,omitempty"`
	// These tables say how to build, and have no key for a credential.
	Alias   map[string]any `toml:"alias,omitempty"`
	Net     map[string]any `toml:"net,omitempty"`
	Profile map[string]any `toml:"profile,omitempty"`
	Target  map[string]any `toml:"target,omitempty"`
}

type cargoSource struct {
	ReplaceWith   string `toml:"replace-with,omitempty"`
	Registry      string `toml:"registry,omitempty"`
	Directory     string `toml:"directory,omitempty"`
	LocalRegistry string `toml:"local-registry,omitempty"`
}

type cargoRegistry struct {
	Index    string `toml:"index,omitempty"`
	Protocol string `toml:"protocol,omitempty"`
}

func (f *finder) findRust() error {
	home := f.folder("CARGO_HOME", ".cargo")
	cargo := f.locate("cargo", filepath.Join(home, "bin"))
	if cargo == "" {
		return notInstalled("cargo")
	}
	if f.isProgram(filepath.Join(filepath.Dir(place.Real(cargo)), "rustup")) {
		// Rustup picks the version inside the sandbox, where it may read the project's choice.
		rustup := f.folder("RUSTUP_HOME", ".rustup")
		f.lendSource(rustup)
		f.setenv("RUSTUP_HOME", rustup)
		f.setenv("RUSTUP_TOOLCHAIN", os.Getenv("RUSTUP_TOOLCHAIN"))
		f.setenv("RUSTUP_AUTO_INSTALL", "0")
	} else if sysroot, _, err := f.ask(f.ctx, nil, filepath.Join(filepath.Dir(cargo), "rustc"), "--print", "sysroot"); err == nil && f.isProgram(filepath.Join(sysroot, "bin", "cargo")) {
		cargo = filepath.Join(sysroot, "bin", "cargo")
	}
	f.install(cargo, "cargo", "rustc", "rustfmt")
	if library := os.Getenv("RUST_SRC_PATH"); f.exists(library) { // where rustup did not install it
		f.lendSource(library)
		f.setenv("RUST_SRC_PATH", library)
	}

	settings := f.cargoSettings(home)
	text, err := toml.Marshal(settings)
	f.fail(err)
	f.cache.files["cargo/config.toml"] = text
	f.setenv("CARGO_HOME", f.cache.in("cargo"))
	f.setenv("RUSTFLAGS", os.Getenv("RUSTFLAGS"))
	f.reuse(filepath.Join(home, "registry", "cache"), "cargo/registry/cache", files(link, ".crate"))
	if index := filepath.Join(home, "registry", "index"); f.exists(index) {
		f.cache.seeds = append(f.cache.seeds, seed{index, "cargo/registry/index", func(rel string, isDir bool) action { return pickCargoIndex(index, rel, isDir) }})
	}
	f.registries = append(f.registries, func(context.Context) []string { return f.cargoRegistries(home, settings) })
	return nil
}

// pickCargoIndex takes what cargo remembers of each crate. It leaves a clone of a whole index.
func pickCargoIndex(index, rel string, isDir bool) action {
	_, inRegistry, _ := strings.Cut(rel, string(filepath.Separator))
	switch {
	case inRegistry == "config.json" && isPlainCargoConfig(filepath.Join(index, rel)):
		return clone // without it, cargo uses no download while it is offline
	case inRegistry != "" && !strings.HasPrefix(inRegistry, ".cache"):
		return skip
	case isDir:
		return enter
	}
	return clone
}

// isPlainCargoConfig reports whether an index's config.json has only addresses with no token in them.
func isPlainCargoConfig(path string) bool {
	var config map[string]any
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &config) != nil {
		return false
	}
	markers := regexp.MustCompile(`\{[\w-]+\}`) // such as {crate}
	for _, value := range config {
		switch value := value.(type) {
		case nil, bool:
		case string:
			address := markers.ReplaceAllString(value, "x")
			if !isWebAddress(address) || plainAddress(address) != address {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func (f *finder) cargoSettings(home string) (s cargoSettings) {
	path := filepath.Join(home, "config")
	if !f.exists(path) {
		path += ".toml"
	}
	if toml.Unmarshal([]byte(f.settings(path)), &s) != nil {
		f.malformed(path, "TOML")
	}
	for name, source := range s.Source {
		source.Registry = plainAddress(source.Registry)
		for _, folder := range []*string{&source.Directory, &source.LocalRegistry} {
			if *folder != "" && !filepath.IsAbs(*folder) {
				*folder = filepath.Join(filepath.Dir(home), *folder) // as cargo reads it
			}
			f.lendSource(*folder)
		}
		s.Source[name] = source
		if source == (cargoSource{}) { // it is a git repository
			delete(s.Source, name)
		}
	}
	for name, registry := range s.Registries {
		s.Registries[name] = cargoRegistry{plainAddress(registry.Index), registry.Protocol}
	}
	s.HTTP.CAInfo = f.lendBundle(s.HTTP.CAInfo)
	return s
}

// cargoRegistries also looks at the indexes that the user's cargo has used, since no
// setting names the default one or any index's files.
func (f *finder) cargoRegistries(home string, s cargoSettings) (addresses []string) {
	for _, source := range s.Source {
		addresses = append(addresses, strings.TrimPrefix(source.Registry, "sparse+"))
	}
	for _, registry := range s.Registries {
		addresses = append(addresses, strings.TrimPrefix(registry.Index, "sparse+"))
	}
	named := strings.Join(addresses, " ")
	replaced := s.Source["crates-io"].ReplaceWith != ""
	for _, path := range globIn(home, "registry/index/*/config.json") {
		folder := filepath.Base(filepath.Dir(path)) // a host, a dash and a hash
		host := folder[:max(strings.LastIndexByte(folder, '-'), 0)]
		var index struct {
			Downloads string `json:"dl"`
		}
		isNamed := strings.Contains(named, "://"+host)
		if json.Unmarshal([]byte(f.settings(path)), &index) != nil || replaced && !isNamed {
			continue
		}
		origin, _, _ := strings.Cut(index.Downloads, "{")
		addresses = append(addresses, origin)
		if !isNamed {
			addresses = append(addresses, "https://"+cmp.Or(host, folder))
		}
	}
	return addresses
}
