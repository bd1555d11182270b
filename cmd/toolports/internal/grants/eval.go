package grants

import "example.com/toolports.git/kit"

type evalFlags struct{}

func (f *evalFlags) apply(*kit.Config, Getenv) error { return nil }
