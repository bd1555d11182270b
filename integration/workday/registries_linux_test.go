package workday

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Each registry has one small library, named greeting, and speaks its client's own protocol.

func zipped(t testing.TB, all files) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range all {
		file, err := archive.Create(name)
		must(t, err)
		_, err = file.Write([]byte(text))
		must(t, err)
	}
	must(t, archive.Close())
	return out.String()
}

func tarred(t testing.TB, all files) string {
	var out bytes.Buffer
	packed := gzip.NewWriter(&out)
	archive := tar.NewWriter(packed)
	for name, text := range all {
		must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}))
		_, err := archive.Write([]byte(text))
		must(t, err)
	}
	must(t, archive.Close())
	must(t, packed.Close())
	return out.String()
}

// newRegistry serves the files that contents returns for its address.
func newRegistry(t testing.TB, contents func(address string) files) *site {
	var all files
	ready := make(chan struct{})
	defer close(ready)
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		<-ready
		text, ok := all[r.URL.Path[1:]]
		if !ok {
			http.NotFound(w, r)
			return
		}
		if path.Ext(r.URL.Path) == ".whl" { // pip and uv keep only what they are told to
			w.Header().Set("Cache-Control", "max-age=31536000, immutable")
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
	})
	all = contents("https://registry.test" + s.path)
	return s
}

func goRegistry(t testing.TB) *site {
	const module, at = "module library.test/greeting\n", "library.test/greeting/@v/"
	return newRegistry(t, func(string) files {
		return files{
			at + "list": "v1.0.0\n", at + "v1.0.0.info": `{"Version": "v1.0.0"}`, at + "v1.0.0.mod": module,
			at + "v1.0.0.zip": zipped(t, files{
				"library.test/greeting@v1.0.0/go.mod":      module,
				"library.test/greeting@v1.0.0/greeting.go": "package greeting\n\nconst Text = \"from the registry\"\n",
			}),
		}
	})
}

func npmRegistry(t testing.TB) *site {
	const manifest = `"name": "greeting", "version": "1.0.0", "bin": {"greet": "greet.js"}`
	archive := tarred(t, files{
		"package/package.json": "{" + manifest + "}",
		"package/index.js":     "exports.text = 'from the registry'\n",
		"package/greet.js":     "#!/usr/bin/env node\nconsole.log(require('fs').readFileSync(__dirname + '/roots.pem', 'utf8'))\n",
		"package/roots.pem":    "a bundle of the package's",
	})
	sum := sha512.Sum512([]byte(archive))
	return newRegistry(t, func(address string) files {
		return files{
			"greeting/-/greeting-1.0.0.tgz": archive, "-/npm/v1/security/advisories/bulk": "{}",
			"greeting": fmt.Sprintf(`{"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {%s, "dist": {"tarball": "%s/greeting/-/greeting-1.0.0.tgz", "integrity": "sha512-%s"}}}}`,
				manifest, address, base64.StdEncoding.EncodeToString(sum[:])),
		}
	})
}

// pythonRegistry also has the real pytest and setuptools.
func pythonRegistry(t testing.TB) *site {
	wheels := files{"greeting-1.0.0-py3-none-any.whl": zipped(t, files{
		"greeting/__init__.py":              "import pathlib\nTEXT = (pathlib.Path(__file__).parent / 'cacert.pem').read_text()\n",
		"greeting/cacert.pem":               "from the registry",
		"greeting-1.0.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0.0\n",
		"greeting-1.0.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"greeting-1.0.0.dist-info/RECORD":   "greeting/__init__.py,,\ngreeting/cacert.pem,,\n",
	})}
	paths, _ := filepath.Glob(projectTool(t, "wheels") + "/*.whl")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		wheels[filepath.Base(path)] = string(data)
	}
	return newRegistry(t, func(address string) files {
		all := files{}
		for name, data := range wheels {
			project, _, _ := strings.Cut(strings.ToLower(name), "-")
			all[name] = data
			all["simple/"+strings.ReplaceAll(project, "_", "-")+"/"] = fmt.Sprintf(`<!DOCTYPE html><a href="%s/%s#sha256=%x">%[2]s</a>`, address, name, sha256.Sum256([]byte(data)))
		}
		return all
	})
}

func cargoRegistry(t testing.TB) *site {
	archive := tarred(t, files{
		"greeting-1.0.0/Cargo.toml": "[package]\nname = 'greeting'\nversion = '1.0.0'\nedition = '2021'\n",
		"greeting-1.0.0/src/lib.rs": "pub const TEXT: &str = \"from the registry\";\n",
	})
	return newRegistry(t, func(address string) files {
		return files{
			"config.json":          fmt.Sprintf(`{"dl": "%s/{crate}-{version}.crate"}`, address),
			"gr/ee/greeting":       fmt.Sprintf(`{"name": "greeting", "vers": "1.0.0", "deps": [], "cksum": "%x", "features": {}, "yanked": false}`, sha256.Sum256([]byte(archive))),
			"greeting-1.0.0.crate": archive,
		}
	})
}

// debianArtifacts has Maven's plugins and JUnit, laid out as a repository.
const debianArtifacts = "/usr/share/maven-repo"

func mavenRegistry(t testing.TB) *site {
	return newSite(t, func(w http.ResponseWriter, r *http.Request) {
		name, wantsSum := strings.CutSuffix(path.Clean(r.URL.Path), ".sha1")
		data, err := os.ReadFile(debianArtifacts + name)
		switch {
		case err != nil:
			http.NotFound(w, r)
		case wantsSum:
			fmt.Fprintf(w, "%x", sha1.Sum(data))
		default:
			_, _ = w.Write(data)
		}
	})
}

// mavenArtifact returns the elements that name the version which Debian has built.
func mavenArtifact(t testing.TB, group, name string) string {
	jars, _ := filepath.Glob(filepath.Join(debianArtifacts, strings.ReplaceAll(group, ".", "/"), name, "*.*.*/*.jar"))
	if len(jars) == 0 {
		needs(t, fmt.Errorf("Debian's build of %s is not installed", name))
	}
	return fmt.Sprintf("<groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version>", group, name, filepath.Base(filepath.Dir(jars[0])))
}
