package grants

import "example.com/toolports.git/kit"

type evalFlags struct {
	Eval       []string `placeholder:"LANGUAGE" help:"Give eval, whose cells of code call the other tools: js, which needs nothing installed, or python."`
	CodeMode   bool     `help:"Advertise only eval and a few basic tools. Code finds and calls the rest. Implies --eval js, if no language is given."`
	EvalCalls  int      `placeholder:"N" help:"The most tool calls that one cell may make. The default is 5000."`
	EvalMemory int64    `placeholder:"MIB" help:"Limit each interpreter's memory. The default is 256 for js, and 4096 for python."`
}

func (f *evalFlags) apply(config *kit.Config, _ Getenv) error {
	config.Eval = kit.Eval{Languages: f.Eval, CodeMode: f.CodeMode, MaxCalls: f.EvalCalls, MaxMemoryBytes: max(min(f.EvalMemory, 1<<40), -1) << 20}
	return nil
}
