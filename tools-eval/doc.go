// Package evaltools gives the tool eval: cells of code that keep their state for a
// conversation, and call the other tools. A model can then count, join and filter large
// results without reading them.
//
//	javascript, err := js.New(js.Options{})
//	cells, err := evaltools.New([]evaltools.Language{javascript}, evaltools.Options{})
//	defer cells.Close()
//	set, err := core.NewToolset(core.Options{}, files.Tools(), cells.Tools())
//
// # Calls
//
// A cell's calls go through the [core.Toolset] that eval was called through, and so meet
// its policy, approver, limiter, journal and events. Outside a Toolset a cell has no tools.
// guard.go states the guard.
//
// # Recovery
//
// Recovery never repeats an effect, and says what it did not restore. Each cell is
// logged before it runs, and afterwards with all that it was given. The state is rebuilt
// by running the finished cells again, with their calls answered from the log. A cell
// that a crash or a limit ended is never run again. With a durable [Log], another
// process can do the rebuilding.
package evaltools
