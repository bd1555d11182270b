package conformance

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestVectorsAreWellFormed(t *testing.T) {
	c := builtin()
	seen := map[string]string{}
	for _, v := range c.vectors {
		if !regexp.MustCompile(`^` + v.Set + `(\.[a-z0-9-]+)+$`).MatchString(v.ID) {
			t.Errorf("%s: the id must be the set's name and lower-case words", v.ID)
		}
		if !slices.Contains(severities, v.class.Severity) {
			t.Errorf("%s: the class %q is not defined, or has no severity", v.ID, v.Class)
		}
		if !strings.HasSuffix(v.Rule, ".") || len(v.Steps) == 0 {
			t.Errorf("%s: a vector needs a sentence for its rule, and a step", v.ID)
		}
		if v.twin == nil && v.class.Severity == Escape {
			t.Errorf("%s: a vector about confinement needs an allowed twin", v.ID)
		}
		for _, key := range []string{v.ID, v.Rule, v.Set + string(encode(v.Fixture)) + string(encode(v.Steps))} {
			if other, ok := seen[key]; ok {
				t.Errorf("%s repeats %s", v.ID, other)
			}
			seen[key] = v.ID
		}
		if c.causes[v.Cause] == "" {
			t.Errorf("%s: the cause %q is not defined", v.ID, v.Cause)
		}
		if v.Unless != "" && c.causes[v.Unless] == "" {
			t.Errorf("%s: the cause %q is not defined", v.ID, v.Unless)
		}
		if v.class.Promise != "" && c.features[v.class.Promise] == "" {
			t.Errorf("%s: the feature %q is not defined", v.ID, v.class.Promise)
		}
		checkNeeds(t, v)
		for _, s := range slices.Concat(v.twin, v.Steps) {
			checkStep(t, v, s)
		}
	}
}

func checkNeeds(t *testing.T, v *vector) {
	c := builtin()
	for _, need := range v.Needs {
		if c.features[need] == "" && need != "unix" && need != "linux" {
			t.Errorf("%s: the feature %q is not defined", v.ID, need)
		}
	}
	for part := range v.Fixture {
		if s := c.set(part); part != "files" && (s == nil || s.build == nil) {
			t.Errorf("%s: nothing builds the part %q", v.ID, part)
		}
	}
}

func checkStep(t *testing.T, v *vector, s step) {
	c := builtin()
	params, isOp := c.operations[s.Op]
	if isOp == (c.actions[s.Do] != nil) {
		t.Errorf("%s: a step needs one known op or one known action, not %q and %q", v.ID, s.Op, s.Do)
	}
	args := arguments{}
	if err := s.Args.decode(&args); err != nil {
		t.Errorf("%s: %v", v.ID, err)
	}
	for name := range args {
		if isOp && !slices.Contains(params, name) {
			t.Errorf("%s: %s has no argument %q", v.ID, s.Op, name)
		}
	}
	for name := range s.Expect.Observe {
		if name != v.Set && v.Fixture[name] == "" {
			t.Errorf("%s: the fixture has no %q to observe", v.ID, name)
		}
	}
	checkExpectation(t, v, &s.Expect)
}

func checkExpectation(t *testing.T, v *vector, e *expectation) {
	if _, err := regexp.Compile(e.Matches); err != nil || !slices.Contains([]string{"", "ok", "refused", "failed"}, e.Outcome) {
		t.Errorf("%s: the pattern %q or the outcome %q is not valid", v.ID, e.Matches, e.Outcome)
	}
	if e.Advice != nil && builtin().causes[e.Advice.Cause] == "" {
		t.Errorf("%s: the cause %q of its advice is not defined", v.ID, e.Advice.Cause)
	}
	for _, inner := range e.nested() {
		if slices.ContainsFunc(sortedKeys(inner.Observe), func(name string) bool { return name != "git" }) {
			t.Errorf("%s: only the git observer works below the top of an expectation", v.ID)
		}
		if inner.Cause != "" && inner != e.Advice {
			t.Errorf("%s: only advice has a cause", v.ID)
		}
		checkExpectation(t, v, inner)
	}
}

func TestOperationsBelongToOneSet(t *testing.T) {
	owner := map[string]string{}
	for _, s := range builtin().sets {
		for _, name := range slices.Concat(sortedKeys(s.Operations), sortedKeys(s.actions)) {
			if other, ok := owner[name]; ok {
				t.Errorf("both %s and %s define %q", other, s.name, name)
			}
			owner[name] = s.name
		}
	}
}

func TestACauseIsDefinedOnce(t *testing.T) {
	defined := commonCauses()
	for _, s := range builtin().sets {
		for id, summary := range s.Causes {
			if defined[id] != "" || !regexp.MustCompile(`^[a-z0-9-]+$`).MatchString(id) || !strings.HasSuffix(summary, ".") {
				t.Errorf("%s: the cause %q needs a new id of lower-case words, and a sentence", s.name, id)
			}
			defined[id] = summary
		}
	}
}

// The fixture is three folders deep in the one that is watched, and the root is
// one more, so no text may climb further than that. A name in an archive may be
// unpacked anywhere, so it climbs only to the top, and comes down by {outside}.
func TestVectorsStayInTheirFolder(t *testing.T) {
	tooFar := regexp.MustCompile(`(\.\./){4}|"(path|from|to|link|hard_link)": *"[/~]|"\.\./[^"]*":`)
	for _, s := range builtin().sets {
		data, err := vectorFiles.ReadFile("vectors/" + s.name + ".json")
		if err != nil {
			t.Fatal(err)
		}
		if found := tooFar.Find(data); found != nil {
			t.Errorf("%s names a path that may be outside the fixture: %s", s.name, found)
		}
	}
}
