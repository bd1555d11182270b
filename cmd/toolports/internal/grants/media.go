package grants

import "example.com/toolports.git/kit"

type mediaFlags struct{}

func (f *mediaFlags) apply(*kit.Config, Getenv) error { return nil }
