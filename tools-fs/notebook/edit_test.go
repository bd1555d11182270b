package notebook_test

import (
	"strings"
	"testing"

	fstools "example.com/toolports.git/tools-fs"
	"example.com/toolports.git/tools-fs/notebook"
)

func (w workspace) edit(old, replacement string, all bool) string {
	change, err := w.Edit(w.t.Context(), fstools.EditArgs{Path: name, OldString: old, NewString: &replacement, ReplaceAll: all})
	if err != nil {
		return err.Error()
	}
	return change.String()
}

func TestTextFromTheCellsCanBeEdited(t *testing.T) {
	for _, c := range []struct{ old, replacement, stored, becomes, note string }{
		{"load(\"sales.csv\")\nif", "load(\"a\\b\")\nx = 1\nif", `load(\"sales.csv\")\n",`, `load(\"a\\b\")\n",` + "\n" + `    "x = 1\n",`, "cell 2"},
		{"draw()", "draw(\"x\")\nsave()\n", `"draw()"`, `"draw(\"x\")\n",` + "\n" + `    "save()\n"`, "cell 5"},
		{"train(df)", `train(\"x\")`, "train(df)", `train(\"x\")`, "JSON escape"},
		{"train(df)", `match("\d")`, "train(df)", `match(\"\\d\")`, "!JSON escape"},
		{"train(df)", `print('a\nb')`, "train(df)", `print('a\\nb')`, "kept as a backslash"},
		{"train(df)", `print('a\n\nb')`, "train(df)", `print('a\\n\\nb')`, "kept as a backslash"},
		{"train(df)", `split('\t')`, "train(df)", `split('\\t')`, "kept as a backslash"},
		{"train(df)", `# $\theta$`, "train(df)", `# $\\theta$`, "kept as a backslash"},
		{"train(df)", `# $\nu$`, "train(df)", `# $\\nu$`, "kept as a backslash"},
		{"train(df)", `# \frac{a}{b}`, "train(df)", `# \\frac{a}{b}`, "kept as a backslash"},
		{"train(df)", `match('\\b')`, "train(df)", `match('\\b')`, "JSON escape"},
		{"sales.csv", `a", "b`, "sales.csv", `a\", \"b`, "cell 2"},
		{"Zürich", "Bern", "in Zürich", "in Bern", "cell 1"}, // and not the output that has it too
		{`"name": "python"`, `"name": "julia"`, `"name": "python"`, `"name": "julia"`, "!source"},
	} {
		w := open(t, analysis(), notebook.Options{})
		says(t, w.edit(c.old, c.replacement, false), "edited n.ipynb in 1 place", c.note, "!invalid")
		if w.content() != strings.Replace(analysis(), c.stored, c.becomes, 1) {
			t.Errorf("%q to %q gave:\n%s", c.old, c.replacement, w.read(args{Pages: "1-3,5"}).Text)
		}
	}
}

func TestEditsThatDoNotFitSayHowToGoOn(t *testing.T) {
	w := open(t, analysis(), notebook.Options{})
	says(t, w.edit("df", "table", false), "conflict", "5 times", "cells 2, 3, 6", "replace_all")
	says(t, w.edit("[cell 3: code]\ntrain(df)", "", false), "not_found", "one cell's source", "view=raw")
	if w.content() != analysis() {
		t.Error("a refused edit changed the notebook")
	}
}

func TestAShortNameIsNotReplacedInsideImages(t *testing.T) {
	content := strings.Replace(analysis(), "log()", "log(VBOR)", 1)
	w := open(t, content, notebook.Options{})
	preview := must(w.ReplaceText(t.Context(), fstools.ReplaceTextArgs{Pattern: "VBOR", Replacement: "rate"}))
	says(t, preview.String(), "changes the data of an image")
	says(t, w.edit("VBOR", "rate", true), "in 1 place", "3 more of old_string", "!data of an image")
	if w.content() != strings.Replace(content, "(VBOR)", "(rate)", 1) {
		t.Error("more than the source has changed")
	}
}

func TestAChangeThatLeavesANotebookInvalidSaysSo(t *testing.T) {
	for _, c := range []struct{ old, replacement, fault string }{
		{`"id": "c3",`, `"id": "c3"`, "cell 3 has broken JSON"},
		{`"cell_type": "raw"`, `"cell_type": "code"`, `cell 8 lacks "outputs"`},
		{`"cell_type": "raw"`, `"cell_type": "text"`, "cell 8 has a cell_type"},
		{`"id": "c1",`, `"id": "c1", "outputs": [],`, `cell 1 may not have "outputs"`},
		{`"ename": "KeyError",`, ``, `cell 6 lacks "ename" in an output`},
		{`"source": []`, `"source": [1]`, "cell 8 has a value of the wrong type"},
		{`"id": "c2"`, `"id": 2`, `cell 2 has "id" of the wrong type`},
		{`"nbformat": 4,`, ``, `it lacks "nbformat"`},
		{`"cells":`, `"cell":`, "it is not a JSON object with cells"},
	} {
		want := "leaves the notebook invalid: " + c.fault
		fresh := func() workspace { return open(t, analysis(), notebook.Options{}) }
		says(t, fresh().edit(c.old, c.replacement, false), want)
		whole := fstools.WriteArgs{Path: "new.ipynb", Content: strings.Replace(analysis(), c.old, c.replacement, 1)}
		says(t, must(fresh().Write(t.Context(), whole)).String(), want)
		everywhere := fstools.ReplaceTextArgs{Pattern: c.old, Replacement: c.replacement, Literal: true, Apply: true}
		says(t, must(fresh().ReplaceText(t.Context(), everywhere)).String(), want)
	}
	w := open(t, analysis(), notebook.Options{})
	patch := "--- a/n.ipynb\n+++ b/n.ipynb\n@@ -1 +1 @@\n-    \"log()\"\n+    \"log(\"x\")\"\n"
	says(t, must(w.ApplyPatch(t.Context(), fstools.ApplyPatchArgs{Patch: patch})).String(), "invalid: cell 4")
	says(t, w.edit(`log("x")`, `log(1)`, false), "edited", "!invalid")
	says(t, must(w.Write(t.Context(), fstools.WriteArgs{Path: name, Content: analysis()})).String(), "!invalid")
}
