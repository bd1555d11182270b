// Onestep is the lint rule "one step to a statement". It refuses an if or a switch
// whose initialiser hides a change of state, in all Go files below the given folders,
// whatever system they are for.
//
//	if err := f(); err != nil {      allowed: it declares what the condition tests
//	if n, err = f(); err != nil {    allowed: the condition tests the call's error
//	if total += n; total > most {    refused
//	if last = text; !skip {          refused
//	switch n, err := f(); {          refused: the cases read as if nothing had run
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	found := false
	for _, dir := range os.Args[1:] {
		err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") {
				return err
			}
			places, err := check(path, nil)
			for _, place := range places {
				fmt.Printf("%s: give the initialiser a statement of its own\n", place)
				found = true
			}
			return err
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	if found {
		os.Exit(1)
	}
}

// check returns the places that break the rule. With no source it reads the file.
func check(path string, source any) (places []token.Position, _ error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for node := range ast.Preorder(file) {
		if hidesAnEffect(node) {
			places = append(places, files.Position(node.Pos()))
		}
	}
	return places, nil
}

func hidesAnEffect(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init != nil && !onlyFeeds(node.Init, node.Cond)
	case *ast.SwitchStmt:
		return node.Init != nil && (node.Tag == nil || !onlyFeeds(node.Init, node.Tag))
	}
	return false
}

// onlyFeeds reports whether an initialiser is there for the sake of the condition.
func onlyFeeds(init ast.Stmt, condition ast.Expr) bool {
	assign, ok := init.(*ast.AssignStmt)
	if !ok {
		return false
	}
	tested := func(target ast.Expr) bool {
		name, ok := target.(*ast.Ident)
		return ok && mentions(condition, name.Name)
	}
	if assign.Tok == token.DEFINE {
		return slices.ContainsFunc(assign.Lhs, tested)
	}
	_, isCall := assign.Rhs[0].(*ast.CallExpr)
	last, _ := assign.Lhs[len(assign.Lhs)-1].(*ast.Ident)
	return assign.Tok == token.ASSIGN && len(assign.Rhs) == 1 && isCall && last != nil && last.Name == "err" && tested(last)
}

func mentions(expr ast.Expr, name string) bool {
	for node := range ast.Preorder(expr) {
		if ident, ok := node.(*ast.Ident); ok && ident.Name == name {
			return true
		}
	}
	return false
}
