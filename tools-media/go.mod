module example.com/toolports.git/tools-media

go 1.26.0

require example.com/toolports.git/core v0.0.0-20270101074026-b6eed4f5b42c
