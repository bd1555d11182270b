package grants

import "example.com/toolports.git/kit"

type codeFlags struct{}

func (f *codeFlags) apply(*kit.Config, Getenv) error { return nil }
