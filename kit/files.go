package kit

import (
	"context"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
)

func (s *site) openFiles(context.Context) ([]core.ToolDefinition, error) {
	files, err := fstools.New(s.root, fstools.Options{Write: s.config.Write, Paths: s.paths, Decoders: s.decoders, Index: s.config.Index})
	if err != nil {
		return nil, err
	}
	s.closeLater(files)
	s.files = files
	outside, err := s.openReadDirs()
	if err != nil {
		return nil, err
	}
	tools := files.Tools()
	for i, def := range tools {
		def = outside.routing(def)
		tools[i] = def
		switch {
		case def.Name == readFile:
			tools[i] = s.readingURLs(def)
		case def.Name == "move_file" && s.repo != nil: // it can put a link where git is about to look
			tools[i] = s.repo.TakeTurns(def)
		}
	}
	return tools, nil
}
