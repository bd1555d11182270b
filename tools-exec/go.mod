module example.com/toolports.git/tools-exec

go 1.26.0

require (
	example.com/toolports.git/core v0.0.0-00010101000000-000000000000
	github.com/aymanbagabas/go-udiff v0.4.2
	golang.org/x/sys v0.51.0
)
