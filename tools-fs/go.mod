module example.com/toolports.git/tools-fs

go 1.26.0

require (
	example.com/toolports.git/core v0.0.0-20270101074026-b6eed4f5b42c
	github.com/aymanbagabas/go-udiff v0.4.2
	github.com/bmatcuk/doublestar/v4 v4.10.7
	github.com/git-pkgs/gitignore v1.4.0
	github.com/hashicorp/golang-lru/v2 v2.0.7
	github.com/klippa-app/go-pdfium v1.21.5
	github.com/tetratelabs/wazero v1.12.0
	golang.org/x/image v0.49.0
	golang.org/x/sys v0.51.0
	golang.org/x/text v0.45.0
)

require github.com/itchyny/timefmt-go v0.1.9 // indirect

require (
	github.com/google/uuid v1.6.0 // indirect
	github.com/itchyny/gojq v0.12.21
	github.com/jolestar/go-commons-pool/v2 v2.1.2 // indirect
)
