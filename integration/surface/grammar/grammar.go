// Package grammar prints a program's commands and flags as lines of the record
// in api/flags.tsv. The help text does not say which flags repeat, so scripts/api
// builds this package into a copy of the binary, where it can ask the parser.
package grammar

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

// Print describes the struct that the binary gives to its parser.
func Print(commands any) {
	printCommand("toolports", kong.Must(commands).Model.Node)
}

func printCommand(name string, node *kong.Node) {
	fmt.Printf("%s\tcommand\toptional\n", name)
	for _, flag := range node.Flags {
		for _, long := range append([]string{flag.Name}, flag.Aliases...) {
			printValue(name+" --"+long, flag.Value)
		}
		if flag.Short != 0 {
			printValue(name+" -"+string(flag.Short), flag.Value)
		}
	}
	for i, argument := range node.Positional {
		printValue(fmt.Sprintf("%s <%d>", name, i+1), argument)
	}
	for _, child := range node.Children {
		for _, word := range append([]string{child.Name}, child.Aliases...) {
			printCommand(name+" "+word, child)
		}
	}
}

func printValue(name string, value *kong.Value) {
	fields := []string{name, kind(value.Target.Type()), "optional"}
	if value.IsSlice() && value.Tag.Sep > 0 {
		fields[1] += fmt.Sprintf(", split at %q", value.Tag.Sep)
	}
	if value.Required {
		fields[2] = "required"
	}
	if value.Enum != "" {
		fields = append(fields, value.EnumSlice()...)
	}
	fmt.Println(strings.Join(fields, "\t"))
}

// kind names a type as a user meets it, whatever the source calls it.
func kind(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return "duration"
	case t.Kind() == reflect.Pointer:
		return kind(t.Elem())
	case t.Kind() == reflect.Slice:
		return "repeatable " + kind(t.Elem())
	case t.Kind() == reflect.Int64:
		return "int"
	}
	return t.Kind().String()
}
