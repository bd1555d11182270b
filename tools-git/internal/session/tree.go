package session

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
)

// A Blob is a file's mode and the id of its content, as git prints them.
type Blob struct{ Mode, ID string }

// Tree makes a tree of the blobs, each named by its number from first on. It lasts
// as long as the session, and only a command with [Session.TreeEnv] can read it.
func (s *Session) Tree(first int, blobs []Blob) (id string, _ error) {
	var body bytes.Buffer
	for i, blob := range blobs {
		raw, _ := hex.DecodeString(blob.ID) // git printed it
		fmt.Fprintf(&body, "%s %09d\x00%s", blob.Mode, first+i, raw)
	}
	object := fmt.Appendf(nil, "tree %d\x00%s", body.Len(), body.Bytes())
	id = fmt.Sprintf("%x", sha1.Sum(object))
	if s.local.get("extensions.objectformat") == "sha256" {
		id = fmt.Sprintf("%x", sha256.Sum256(object))
	}
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_, _ = packer.Write(object) // a buffer takes it all
	packer.Close()

	folder := filepath.Join("trees", id[:2])
	if err := os.MkdirAll(s.setting(folder), 0o700); err != nil {
		return "", noPrivateFolder(err)
	}
	return id, cmp.Or(s.write(filepath.Join(folder, id[2:]), packed.String()), s.Owner.Show(s.setting("trees")))
}

// TreeEnv returns the variables that let git read what [Session.Tree] made.
func (s *Session) TreeEnv() []string {
	// The quotes keep a colon in the path from ending it.
	return []string{`GIT_ALTERNATE_OBJECT_DIRECTORIES="` + nameEscaper.Replace(s.setting("trees")) + `"`}
}
