module example.com/toolports.git/tools-git

go 1.26.0

require (
	example.com/toolports.git/core v0.0.0-20261229043813-a0d2aafe6a0f
	golang.org/x/sync v0.25.0
	golang.org/x/text v0.45.0
)
