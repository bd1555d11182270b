package main

import (
	"archive/zip"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestArchivesFollowThePathFlags(t *testing.T) {
	var packed strings.Builder
	w := zip.NewWriter(&packed)
	f, err := w.Create("app/prod.yml")
	if err == nil {
		_, err = io.WriteString(f, "hello")
	}
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	s := newShell(t, "backup="+packed.String())
	s.expect(0, "1\thello", "call", "read_file", "path=backup", "entry=app/prod.yml")
	s.expect(3, "denied", "call", "--deny-path", "prod.yml", "read_file", "path=backup", "entry=app/prod.yml")
}

// The cache holds code that the server runs.
func TestCacheIsOutOfReach(t *testing.T) {
	s := newShell(t)
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, s.dir)
	}
	s.expect(0, "created", "call", "--write", "--allow-path", "**", "write_file", "path=.toolports-other/x", "content=")
	s.expect(3, "denied", "call", "--write", "--allow-path", "**", "write_file", "path="+compiledCode()+"/x", "content=")
}
