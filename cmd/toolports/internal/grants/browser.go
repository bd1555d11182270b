package grants

import "example.com/toolports.git/kit"

type browserFlags struct{}

func (f *browserFlags) apply(*kit.Config, Getenv) error { return nil }
