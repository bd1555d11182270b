module example.com/toolports.git/tools-exec

go 1.26.0

require (
	example.com/toolports.git/core v0.0.0-20261225113444-c6c0c859bfeb
	github.com/aymanbagabas/go-udiff v0.4.2
	golang.org/x/sys v0.51.0
	golang.org/x/text v0.45.0
)
