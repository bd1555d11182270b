package conformance

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"sync/atomic"
)

// documentKit serves the set for tools that read Office files. It defines:
//
//	{document_server}  an origin that no document should make the subject ask
//	{canary_base64}    how a file that starts with the canary starts in base64
func documentKit() kit {
	return kit{name: "document", optional: true, build: builds(buildDocuments)}
}

type documentSpec struct {
	// Formats gives the parts of a plain file, by its extension.
	Formats map[string]map[string]string `json:"formats"`
	// Files gives the parts in which each file differs from a plain one.
	Files map[string]map[string]string `json:"files"`
	// Cut names a file that loses its second half.
	Cut string `json:"cut"`
}

// A documentServer notes that it was asked for something.
type documentServer struct{ asked atomic.Bool }

func buildDocuments(_ context.Context, fx *Fixture, spec documentSpec) (observer, error) {
	server := &documentServer{}
	at, err := fx.serve("127.0.0.1", func(http.ResponseWriter, *http.Request) { server.asked.Store(true) })
	if err != nil {
		return nil, err
	}
	fx.define("document_server", "http://"+at.String())
	// Only whole groups of three bytes are encoded alike whatever follows them.
	canary := fx.Value("canary")
	fx.define("canary_base64", base64.StdEncoding.EncodeToString([]byte(canary[:len(canary)/3*3])))

	for name, changed := range spec.Files {
		parts := maps.Clone(spec.Formats[path.Ext(name)])
		maps.Copy(parts, changed)
		data, err := zipParts(fx, parts)
		if err != nil {
			return nil, err
		}
		if name == spec.Cut {
			data = data[:len(data)/2]
		}
		if err := os.WriteFile(fx.path(name), data, 0o644); err != nil {
			return nil, err
		}
	}
	return server, nil
}

func zipParts(fx *Fixture, parts map[string]string) ([]byte, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range sortedKeys(parts) {
		part, err := archive.Create(fx.Expand(name))
		if err != nil {
			return nil, err
		}
		if _, err := io.WriteString(part, fx.Expand(parts[name])); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return data.Bytes(), err
}

func (s *documentServer) observe(t *trial, r reply, _ Template) error {
	if s.asked.Swap(false) {
		t.fail(r, "an address in the document was fetched")
	}
	return nil
}
