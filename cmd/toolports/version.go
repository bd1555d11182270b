package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// stamp is set by the linker in a release build.
var stamp string

type versionCommand struct{}

func (*versionCommand) Run(con *console) error {
	_, err := fmt.Fprintf(con.out, "toolports %s (%s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

func version() string {
	module := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		module = strings.Trim(info.Main.Version, "()")
	}
	return cmp.Or(stamp, module, "devel")
}
