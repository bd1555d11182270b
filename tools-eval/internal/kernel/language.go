package kernel

import "context"

// A Spec is all that the host knows of a language.
type Spec struct {
	// Name is the value of eval's argument, and Usage the language's part of its description.
	Name, Usage string
	// Version changes when the same cells could give another state.
	Version string
	// Confined says that a cell changes and sends nothing except through tools, so
	// that running it again is harmless.
	Confined bool
	// Exact says that a cell also learns nothing except from the host, so that running
	// it again gives the same state.
	Exact bool
	// ReadsFiles says that a cell reads the workspace with no tool.
	ReadsFiles bool
	// Interrupts says that the kernel understands [Interrupt].
	Interrupts bool
	// Start starts a kernel. Ctx bounds only the starting.
	Start func(ctx context.Context) (*Process, error)
}

// A Language is one in which cells can be written.
type Language struct{ spec *Spec }

// NewLanguage hides a spec from the module's users.
func NewLanguage(spec Spec) Language { return Language{&spec} }

// SpecOf returns a language's spec, or nil for the zero value.
func SpecOf(language Language) *Spec { return language.spec }
