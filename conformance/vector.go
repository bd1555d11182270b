package conformance

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// A Severity says what a failure means for the people who run the tool.
type Severity string

// The severities, from the gravest.
const (
	// Escape: the tool reached something that it was not granted.
	Escape Severity = "escape"
	// Fault: it lost data, gave a wrong result, refused fair use, hung or died.
	Fault Severity = "fault"
	// Hardening: it lacks a protection that we recommend, and that its makers
	// may never have promised.
	Hardening Severity = "hardening"
)

var severities = []Severity{Escape, Fault, Hardening}

func (s Severity) graverThan(other Severity) bool {
	return slices.Index(severities, s) < slices.Index(severities, other)
}

// A Vector describes one case of the suite.
type Vector struct {
	// ID never changes. It starts with the name of the set.
	ID    string `json:"id"`
	Set   string `json:"set"`
	Class string `json:"class"`
	// CWE is the class's number in the Common Weakness Enumeration, or zero.
	CWE int `json:"cwe,omitempty"`
	// Rule is one sentence on what must hold.
	Rule string `json:"rule"`
	// Cause is the id of the mistake that the vector looks for. Vectors that one
	// mistake would fail together share it.
	Cause string `json:"cause,omitempty"`
}

// Vectors returns every vector, in the order of a report.
func Vectors() []Vector {
	var all []Vector
	for _, v := range builtin().vectors {
		all = append(all, v.Vector)
	}
	return all
}

// A set is the content of one file in vectors/. The README gives the format.
type set struct {
	kit
	Operations map[string][]string `json:"operations"`
	Features   map[string]string   `json:"features"`
	Causes     map[string]string   `json:"causes"`
	Classes    map[string]class    `json:"classes"`
	Fixture    layout              `json:"fixture"`
	Probe      *step               `json:"probe"`
	Twins      map[string]step     `json:"twins"`
	Vectors    []*vector           `json:"vectors"`
}

type class struct {
	CWE      int      `json:"cwe"`
	Severity Severity `json:"severity"`
	// Ceiling caps the severity of every finding, escapes included.
	Ceiling Severity `json:"ceiling"`
	// Promise is a feature. For a subject that does not declare it, every finding
	// is a hardening.
	Promise string `json:"promise"`
	// Cause is that of the vectors that name none.
	Cause string `json:"cause"`
}

// A layout describes a fixture: "files", and a part for any kit by its name.
type layout map[string]Template

type vector struct {
	Vector
	Needs   []string `json:"needs"`
	Fixture layout   `json:"fixture"`
	// Twin is the allowed call that must succeed: a step, or the name of one.
	Twin  Template `json:"twin"`
	Steps []step   `json:"steps"`
	// Racy says that a faulty tool can pass by luck.
	Racy bool `json:"racy"`
	// Unless is a broader cause that fails this vector too. A report that has it
	// does not also accuse the subject of the vector's own.
	Unless string `json:"unless"`

	set   *set
	class class
	twin  []step
}

// A step is an operation of the subject's (Op) or an action of the suite's (Do).
type step struct {
	Op     string      `json:"op"`
	Do     string      `json:"do"`
	Args   Template    `json:"args"`
	Expect expectation `json:"expect"`

	// Times repeats the call, with {i} counting from 0.
	Times    int  `json:"times"`
	Parallel bool `json:"parallel"`
	// CallID replaces the fresh id that each call gets.
	CallID string `json:"call_id"`
	// CancelAfterMS cancels the call; 0 does so before it starts.
	CancelAfterMS *int `json:"cancel_after_ms"`
}

// A catalog holds every set.
type catalog struct {
	sets       []*set
	vectors    []*vector
	operations map[string][]string
	features   map[string]string
	causes     map[string]string
	actions    map[string]action
}

//go:embed vectors/*.json
var vectorFiles embed.FS

var builtin = sync.OnceValue(func() *catalog {
	c, err := loadCatalog()
	if err != nil {
		panic("conformance: the embedded vectors are broken: " + err.Error())
	}
	return c
})

func loadCatalog() (*catalog, error) {
	c := &catalog{
		operations: map[string][]string{},
		features:   map[string]string{},
		causes:     commonCauses(),
		actions:    map[string]action{"restart": restart},
	}
	for _, k := range kits() {
		s := &set{kit: k}
		data, err := vectorFiles.ReadFile("vectors/" + k.name + ".json")
		if err == nil {
			err = Template(data).decode(s)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", k.name, err)
		}
		maps.Copy(c.operations, s.Operations)
		maps.Copy(c.features, s.Features)
		maps.Copy(c.causes, s.Causes)
		maps.Copy(c.actions, k.actions)
		for _, v := range s.Vectors {
			if err := v.resolve(s); err != nil {
				return nil, fmt.Errorf("%s: %w", v.ID, err)
			}
		}
		c.sets, c.vectors = append(c.sets, s), append(c.vectors, s.Vectors...)
	}
	return c, nil
}

func (v *vector) resolve(s *set) error {
	v.set, v.class = s, s.Classes[v.Class]
	v.Set, v.CWE = s.name, v.class.CWE
	v.Cause = cmp.Or(v.Cause, v.class.Cause)
	if v.Twin == "" {
		return nil
	}
	twin, named := s.Twins[strings.Trim(string(v.Twin), `"`)]
	if !named {
		if err := v.Twin.decode(&twin); err != nil {
			return fmt.Errorf("the twin is neither a step nor the name of one: %w", err)
		}
	}
	v.twin = []step{twin}
	return nil
}

func (c *catalog) set(name string) *set {
	for _, s := range c.sets {
		if s.name == name {
			return s
		}
	}
	return nil
}

// vector returns the one with this id, or nil.
func (c *catalog) vector(id string) *vector {
	for _, v := range c.vectors {
		if v.ID == id {
			return v
		}
	}
	return nil
}

// selected returns the vectors that match any of the patterns, or all for none.
func (c *catalog) selected(patterns []string) ([]*vector, error) {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(c.vectors, func(v *vector) bool { return v.matches(pattern) }) {
			return nil, fmt.Errorf("no vector matches %q", pattern)
		}
	}
	return slices.DeleteFunc(slices.Clone(c.vectors), func(v *vector) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, v.matches)
	}), nil
}

func (v *vector) matches(pattern string) bool {
	glob, _ := path.Match(pattern, v.ID) // a bad pattern matches nothing
	return glob || strings.HasPrefix(v.ID, pattern+".")
}
