module example.com/toolports.git/tools-http

go 1.26.0

require (
	codeberg.org/readeck/go-readability/v2 v2.1.3
	example.com/toolports.git/core v0.0.0-20270101074026-b6eed4f5b42c
	github.com/hashicorp/golang-lru/v2 v2.0.7
	golang.org/x/net v0.65.0
	golang.org/x/text v0.45.0
)

require (
	github.com/andybalholm/cascadia v1.3.3 // indirect
	github.com/go-shiori/dom v0.0.0-20230515143342-73569d674e1c // indirect
	github.com/gogs/chardet v0.0.0-20211120154057-b7413eaefb8f // indirect
	github.com/itlightning/dateparse v0.2.1 // indirect
)
