package grants

import "example.com/toolports.git/kit"

type browserFlags struct {
	Use           bool   `name:"browser" help:"Give browser and browser_read, on your installed Chromium or Chrome. It reaches the commands' own servers and, with --net, whatever the host rules admit. Its pages can POST to those hosts, even without --http-post."`
	Program       string `name:"browser-program" placeholder:"PROGRAM" help:"The Chromium or Chrome to use, for diagrams too. The default is the first on the PATH."`
	SharedNetwork bool   `name:"unsafe-browser-shared-network" help:"Where there is no full sandbox, run the browser on this machine's network. Only its own settings then keep pages to the host rules."`
}

func (f *browserFlags) apply(config *kit.Config, _ Getenv) error {
	config.Browser = kit.Browser{Use: f.Use, Program: f.Program, UnsafeSharedNetwork: f.SharedNetwork}
	return nil
}
