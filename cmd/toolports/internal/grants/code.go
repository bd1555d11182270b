package grants

import "example.com/toolports.git/kit"

type codeFlags struct {
	LSP   []string `name:"lsp" placeholder:"LANGUAGE" help:"Give lsp, which asks your installed language server: go, typescript, python, rust or c. With --write it gives lsp_rename, and each edit reports its new errors."`
	Debug []string `placeholder:"LANGUAGE" help:"Give debug, which runs the workspace's programs under your installed debugger, in the commands' sandbox: go, python, rust or c."`
}

func (f *codeFlags) apply(config *kit.Config, _ Getenv) error {
	config.Code = kit.Code{LSP: f.LSP, Debug: f.Debug}
	return nil
}
