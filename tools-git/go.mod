module example.com/toolports.git/tools-git

go 1.26.0

require (
	example.com/toolports.git/core v0.0.0-20261229103812-6c026165f07c
	golang.org/x/sync v0.25.0
	golang.org/x/text v0.45.0
)
