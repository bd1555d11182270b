module example.com/toolports.git/integration

go 1.26.0

// This module is never released. Its replace lines apply to the whole
// workspace, so that a clone builds without fetching any sibling.

replace example.com/toolports.git/adapters/anthropic => ../adapters/anthropic

replace example.com/toolports.git/adapters/genai => ../adapters/genai

replace example.com/toolports.git/adapters/mcp => ../adapters/mcp

replace example.com/toolports.git/adapters/openai => ../adapters/openai

replace example.com/toolports.git/adapters/otel => ../adapters/otel

replace example.com/toolports.git/conformance => ../conformance

replace example.com/toolports.git/core => ../core

replace example.com/toolports.git/tools-agent => ../tools-agent

replace example.com/toolports.git/tools-db => ../tools-db

replace example.com/toolports.git/tools-exec => ../tools-exec

replace example.com/toolports.git/tools-fs => ../tools-fs

replace example.com/toolports.git/tools-git => ../tools-git

replace example.com/toolports.git/tools-http => ../tools-http

replace example.com/toolports.git/tools-search => ../tools-search
