module example.com/toolports.git/conformance

go 1.26.0

require (
	example.com/toolports.git/core v0.0.0-20261229103812-6c026165f07c
	github.com/google/go-cmp v0.7.0
	golang.org/x/text v0.45.0
)
