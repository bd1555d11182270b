module example.com/toolports.git/core

go 1.26.0
