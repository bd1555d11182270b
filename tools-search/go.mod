module example.com/toolports.git/tools-search

go 1.26.0

require (
	example.com/toolports.git/core v0.0.0-20261229103812-6c026165f07c
	github.com/hashicorp/golang-lru/v2 v2.0.7
	golang.org/x/net v0.65.0
	golang.org/x/time v0.15.0
)

require golang.org/x/text v0.45.0 // indirect
