module example.com/toolports.git/tools-eval

go 1.26.0

require (
	example.com/toolports.git/core v0.0.0-20261229103812-6c026165f07c
	github.com/dustin/go-humanize v1.1.0
	github.com/google/uuid v1.6.0
	github.com/mattn/go-isatty v0.0.24
	github.com/ncruces/go-strftime v1.1.0
	github.com/remyoudompheng/bigfft v0.0.0-20230129092748-24d4a6f8daec
	golang.org/x/sys v0.51.0
	modernc.org/libc v1.79.0
	modernc.org/libquickjs v0.14.0
	modernc.org/mathutil v1.7.1
	modernc.org/memory v1.12.1
	modernc.org/quickjs v0.27.0
)
