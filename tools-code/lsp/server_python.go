package lsp

import (
	"encoding/json"
	"regexp"
	"sync"

	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

func pythonServer() Server {
	return Server{
		Language: "python", Program: "pyright-langserver", Args: []string{"--stdio"}, Install: "npm install --global pyright",
		Extensions:   map[string]string{".py": "python", ".pyi": "python"},
		ProjectFiles: []string{"pyproject.toml", "pyrightconfig.json"},
		Ready:        pyrightReady,
		// The project's settings may leave a folder out, such as its tests.
		quirks: quirks{searchesOpenFiles: always, renamesOnlyIncluded: true, adapt: adaptPyright},
	}
}

var filesCounted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(Found \d+ source files?|No source files found)`) })

// pyrightReady goes by its log, since it sends no other sign.
func pyrightReady(method string, params json.RawMessage, was bool) bool {
	var log struct{ Message string }
	return was || method == "window/logMessage" && json.Unmarshal(params, &log) == nil && filesCounted().MatchString(log.Message)
}

func adaptPyright(in *instance) error {
	// Without this it would not find a src folder, once it has any settings.
	python := protocol.Object{"analysis": protocol.Object{"autoSearchPaths": true}}
	if own := in.reader.ProjectPython("."); own != "" {
		python["pythonPath"] = own
	}
	if in.Settings == nil {
		in.Settings = protocol.Object{"python": python}
	}
	in.pulls = true // it says so only later
	return nil
}
