package main

import fstools "example.com/toolports.git/tools-fs"

func addFiles(h *host) error {
	files, err := fstools.New(h.root, fstools.Options{Write: h.grants.Workspace.Write, Paths: h.paths, Decoders: h.decoders})
	if err != nil {
		return err
	}
	h.add(files)
	return nil
}
