module example.com/toolports.git/examples

go 1.26.0

require (
	example.com/toolports.git/core v0.0.0-00010101000000-000000000000
	example.com/toolports.git/tools-fs v0.0.0-00010101000000-000000000000
)

require (
	github.com/aymanbagabas/go-udiff v0.4.2 // indirect
	github.com/bmatcuk/doublestar/v4 v4.10.7 // indirect
	github.com/git-pkgs/gitignore v1.4.0 // indirect
	github.com/hashicorp/golang-lru/v2 v2.0.7 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)
