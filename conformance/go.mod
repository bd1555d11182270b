module example.com/toolports.git/conformance

go 1.26.0

require (
	example.com/toolports.git/core v0.0.0-20270101074026-b6eed4f5b42c
	github.com/google/go-cmp v0.7.0
	golang.org/x/text v0.45.0
)
