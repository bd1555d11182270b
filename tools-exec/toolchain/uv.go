package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// uvSettings are those of uv.toml that commands get.
type uvSettings struct {
	IndexURL          string    `toml:"index-url,omitempty"`
	ExtraIndexURL     []string  `toml:"extra-index-url,omitempty"`
	IndexStrategy     string    `toml:"index-strategy,omitempty"`
	AllowInsecureHost []string  `toml:"allow-insecure-host,omitempty"`
	NativeTLS         bool      `toml:"native-tls,omitempty"`
	NoBuild           bool      `toml:"no-build,omitempty"`
	ExcludeNewer      any       `toml:"exclude-newer,omitempty"` // a date, or text
	PythonDownloads   string    `toml:"python-downloads,omitempty"`
	PythonPreference  string    `toml:"python-preference,omitempty"`
	Index             []uvIndex `toml:"index,omitempty"`
}

type uvIndex struct {
	Name     string `toml:"name,omitempty"`
	URL      string `toml:"url"`
	Default  bool   `toml:"default,omitempty"`
	Explicit bool   `toml:"explicit,omitempty"`
}

type uvIndexes struct {
	addresses       []string
	replacesDefault bool
}

func (f *finder) setUpUV() (indexes uvIndexes) {
	path := cmp.Or(os.Getenv("UV_CONFIG_FILE"), filepath.Join(f.folder("XDG_CONFIG_HOME", ".config"), "uv", "uv.toml"))
	var s uvSettings
	if toml.Unmarshal([]byte(f.settings(path)), &s) != nil {
		f.malformed(path, "TOML")
	}
	keep := func(address *string, isDefault bool) {
		*address = plainAddresses(*address, " ")
		for named := range strings.FieldsSeq(*address) {
			indexes.addresses = append(indexes.addresses, named[strings.IndexByte(named, '=')+1:])
			indexes.replacesDefault = indexes.replacesDefault || isDefault
		}
	}
	keep(&s.IndexURL, true)
	for i := range s.ExtraIndexURL {
		keep(&s.ExtraIndexURL[i], false)
	}
	for i := range s.Index {
		keep(&s.Index[i].URL, s.Index[i].Default)
	}
	for name := range strings.FieldsSeq("UV_DEFAULT_INDEX UV_INDEX_URL UV_INDEX UV_EXTRA_INDEX_URL") {
		value := os.Getenv(name)
		keep(&value, name == "UV_DEFAULT_INDEX" || name == "UV_INDEX_URL")
		f.setenv(name, value)
	}
	for name := range strings.FieldsSeq("UV_NATIVE_TLS UV_INSECURE_HOST UV_EXCLUDE_NEWER") {
		f.setenv(name, os.Getenv(name))
	}
	text, err := toml.Marshal(s)
	f.fail(err)
	_, err = f.cache.write("uv/uv.toml", text)
	f.fail(err)
	f.setenv("XDG_CONFIG_DIRS", f.cache.settings) // where it ranks below the project's own settings
	f.setenv("UV_CACHE_DIR", f.cache.in("uv"))
	f.setenv("UV_LINK_MODE", "copy") // no hard link leads from one mount to another
	f.reuseUV(cmp.Or(os.Getenv("UV_CACHE_DIR"), filepath.Join(f.folder("XDG_CACHE_HOME", ".cache"), "uv")))
	return indexes
}

// maxUnpackedFiles bounds the links to uv's downloads, which it keeps unpacked. The wheels
// past that are downloaded again.
const maxUnpackedFiles = 100_000

// reuseUV links the files of each wheel, and copies the small ones that say which is which.
func (f *finder) reuseUV(downloads string) {
	isRecord := func(name string) bool { return strings.HasSuffix(name, ".http") || strings.HasSuffix(name, ".msgpack") }
	for _, records := range globIn(downloads, "wheels-v*") {
		if f.exists(records) && !keepsCredential(records, isRecord) {
			f.cache.seeds = append(f.cache.seeds, seed{records, filepath.Join("uv", filepath.Base(records)), files(clone, ".http", ".msgpack")})
		}
	}
	for _, wheels := range globIn(downloads, "archive-v*") {
		f.reuse(wheels, filepath.Join("uv", filepath.Base(wheels)), pickUnpacked())
	}
}

// pickUnpacked takes a wheel whole or not at all. uv does not follow a link to a folder.
func pickUnpacked() func(rel string, isDir bool) action {
	count := 0
	return func(rel string, isDir bool) action {
		count++
		isWheel := filepath.Dir(rel) == "."
		if isWheel && count > maxUnpackedFiles {
			return skip
		}
		return files(link)(rel, isDir)
	}
}
