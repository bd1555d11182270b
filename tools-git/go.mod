module example.com/toolports.git/tools-git

go 1.26.0

require example.com/toolports.git/core v0.0.0-20261225113444-c6c0c859bfeb
