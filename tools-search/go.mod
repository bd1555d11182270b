module example.com/toolports.git/tools-search

go 1.26.0

require (
	example.com/toolports.git/core v0.0.0-20270101074026-b6eed4f5b42c
	github.com/hashicorp/golang-lru/v2 v2.0.7
	golang.org/x/net v0.65.0
	golang.org/x/time v0.15.0
)

require golang.org/x/text v0.45.0 // indirect
