package main

import (
	"os"
	"path/filepath"

	fstools "example.com/toolports.git/tools-fs"
	"example.com/toolports.git/tools-fs/pdf"
)

func addDecoders(h *host) error {
	archives, err := fstools.NewArchiveDecoder(fstools.ArchiveOptions{Paths: h.paths})
	if err != nil {
		return err
	}
	pdfs, err := pdf.New(pdf.Options{CacheDir: cacheDir()})
	if err != nil {
		return err
	}
	h.closers = append(h.closers, pdfs)
	h.decoders = append(h.decoders, archives, pdfs)
	return nil
}

// cacheDir holds compiled code. Its name is one that the default path policy
// denies, so another toolports whose workspace is the home folder keeps out too.
func cacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, ".toolports")
}
