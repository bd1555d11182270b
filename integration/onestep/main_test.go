package main

import "testing"

func TestTheRule(t *testing.T) {
	for statement, refused := range map[string]bool{
		"if x {}":                               false,
		"if err := f(); err != nil {}":          false,
		"if n, err = f(); err != nil {}":        false,
		"switch kind := f(); kind {}":           false,
		"switch { case x: }":                    false,
		"if n := f(); x {}":                     true,
		"if last = text; !skip {}":              true,
		"if text = trim(text); text == `` {}":   true,
		"if a, err = g(), f(); err != nil {}":   true,
		"if total += n; total > most {}":        true,
		"if depth++; depth > most {}":           true,
		"if f(); x {}":                          true,
		"if x {} else if y = f(); y {}":         true,
		"switch n, err := f(); { case n > 0: }": true,
		"switch e.Code = f(); e.Code {}":        true,
	} {
		places, err := check("a.go", "package a\nfunc _() {\n"+statement+"\n}")
		if err != nil || (len(places) > 0) != refused {
			t.Errorf("%s: %v, %v", statement, places, err)
		}
	}
}
