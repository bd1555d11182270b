module example.com/toolports.git/examples

go 1.26.0

require (
	example.com/toolports.git/adapters/openai v0.0.0-00010101000000-000000000000
	example.com/toolports.git/core v0.0.0-20261225113444-c6c0c859bfeb
	example.com/toolports.git/tools-exec v0.0.0-00010101000000-000000000000
	example.com/toolports.git/tools-fs v0.0.0-00010101000000-000000000000
)

require (
	github.com/coder/websocket v1.8.15 // indirect
	github.com/tidwall/gjson v1.20.1 // indirect
	github.com/tidwall/match v1.1.1 // indirect
	github.com/tidwall/pretty v1.2.1 // indirect
	github.com/tidwall/sjson v1.2.5 // indirect
)

require (
	github.com/aymanbagabas/go-udiff v0.4.2 // indirect
	github.com/bmatcuk/doublestar/v4 v4.10.7 // indirect
	github.com/git-pkgs/gitignore v1.4.0 // indirect
	github.com/hashicorp/golang-lru/v2 v2.0.7 // indirect
	github.com/openai/openai-go/v3 v3.105.0
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)
