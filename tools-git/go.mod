module example.com/toolports.git/tools-git

go 1.26.0

require example.com/toolports.git/core v0.0.0-00010101000000-000000000000
