//go:build !unix

package astgrep

import (
	"io/fs"
	"os"
)

func keepOwner(*os.File, fs.FileInfo) {}
