module example.com/toolports.git/tools-browser

go 1.26.0

require (
	example.com/toolports.git/core v0.0.0-20261229103812-6c026165f07c
	golang.org/x/net v0.65.0
)
