package lsp

import (
	"encoding/json"
	"path"
	"slices"

	"example.com/toolports.git/tools-code/internal/installed"
	"example.com/toolports.git/tools-code/lsp/internal/protocol"
)

func rustServer() Server {
	version := []string{"--version"}
	settings := protocol.Object{
		"checkOnSave": false, "cachePriming": protocol.Object{"enable": false},
		// An unknown name counts as experimental.
		"diagnostics": protocol.Object{"experimental": protocol.Object{"enable": true}},
		"workspace":   protocol.Object{"symbol": protocol.Object{"search": protocol.Object{"kind": "all_symbols"}}},
	}
	return Server{
		Language: "rust", Install: "rustup component add rust-analyzer rust-src",
		Env:                   []string{"CARGO_NET_OFFLINE=true"},
		Extensions:            map[string]string{".rs": "rust"},
		ProjectFiles:          []string{"Cargo.toml", "Cargo.lock", "build.rs", "rust-project.json", "rust-toolchain", "rust-toolchain.toml"},
		InitializationOptions: settings, Settings: protocol.Object{"rust-analyzer": settings},
		Ready: rustReady,
		quirks: quirks{
			// rustup has a program of this name even when it has not installed the server.
			candidates: []installed.Candidate{{Name: "rust-analyzer", Probe: version}, {Name: "/usr/bin/rust-analyzer", Probe: version}},
			readsDisk:  true, restartsFor: isCargoTarget, checksLess: "rust-analyzer finds fewer errors than cargo check, and none of borrowing",
		},
	}
}

func rustReady(method string, params json.RawMessage, was bool) bool {
	var status struct{ Quiescent bool }
	if method != "experimental/serverStatus" || json.Unmarshal(params, &status) != nil {
		return was
	}
	return status.Quiescent
}

// isCargoTarget reports whether cargo takes a file for a crate of its own by its place.
func isCargoTarget(name string, _ bool) bool {
	return slices.Contains([]string{"lib.rs", "main.rs"}, path.Base(name)) ||
		slices.Contains([]string{"bin", "tests", "examples", "benches"}, path.Base(path.Dir(name)))
}
