package dbtools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/toolports.git/core"
)

// A NamedQuery is a statement of the host's, published as a tool. It runs under
// the same guards and limits as the model's own SQL.
type NamedQuery struct {
	// Name and Description are the tool's.
	Name        string
	Description string
	// Database may be empty if there is only one.
	Database string
	// SQL writes each parameter as :name, on every engine.
	SQL    string
	Params []NamedParam
	// Write runs the statement as db_exec would. It needs [Database.Write].
	Write bool
}

// A NamedParam is one argument of a [NamedQuery].
type NamedParam struct {
	Name        string
	Description string
	Type        ParamType
	// Enum lists the values that a string may have.
	Enum []string
	// Optional binds NULL when the argument is left out.
	Optional bool
}

// A ParamType is the JSON type of a [NamedParam].
type ParamType string

// The types. The zero value means TypeString.
const (
	TypeString  ParamType = "string"
	TypeInteger ParamType = "integer"
	TypeNumber  ParamType = "number"
	TypeBoolean ParamType = "boolean"
)

func (d *Databases) publish(q NamedQuery) error {
	db, err := find(d.all, q.Database)
	if err != nil {
		return err
	}
	params := make([]string, len(q.Params))
	for i, p := range q.Params {
		params[i] = p.Name
	}
	sql, order := db.reader.Dialect().Number(q.SQL, params)
	if err := d.checkNamed(q, db, order); err != nil {
		return err
	}
	spec := core.Spec[json.RawMessage]{
		Name: q.Name, Description: q.Description, Effects: core.LocalRead(), Destructive: q.Write,
		Run: func(ctx context.Context, input json.RawMessage) (core.Result, error) {
			var given map[string]Param
			if err := json.Unmarshal(input, &given); err != nil {
				return core.Result{}, err
			}
			args := QueryArgs{SQL: sql}
			for _, i := range order {
				args.Params = append(args.Params, given[params[i]])
			}
			if q.Write {
				return core.Present(d.exec(ctx, db, args))
			}
			return core.Present(d.query(ctx, db, args))
		},
	}
	if q.Write {
		spec.Effects = writeEffects()
	}
	spec.Effects = spec.Effects.On("database", db.Name)
	tool, err := core.NewRawTool(spec, inputSchema(q.Params))
	d.named = append(d.named, tool)
	return err
}

func (d *Databases) checkNamed(q NamedQuery, db *database, used []int) error {
	taken := slices.ContainsFunc(d.named, func(t core.ToolDefinition) bool { return t.Name == q.Name })
	switch {
	case len(q.Name) > 64 || !validName.MatchString(q.Name):
		return core.Errorf(core.ErrInvalidInput, "the name must be 1 to 64 letters, digits, _ and -")
	case taken || slices.Contains([]string{"db_schema", "db_query", "db_exec"}, q.Name):
		return core.Errorf(core.ErrInvalidInput, "the name is taken")
	case q.Description == "":
		return core.Errorf(core.ErrInvalidInput, "it needs a description, for the model")
	}
	for i, p := range q.Params {
		if !slices.Contains([]ParamType{"", TypeString, TypeInteger, TypeNumber, TypeBoolean}, p.Type) {
			return core.Errorf(core.ErrInvalidInput, "the type of %s must be string, integer, number or boolean", quote(p.Name))
		}
		if !slices.Contains(used, i) {
			return core.Errorf(core.ErrInvalidInput, "the parameter %s is repeated, or the SQL has no :%s", quote(p.Name), p.Name)
		}
	}
	err := checkText(db.reader.Dialect(), q.SQL)
	if err == nil && q.Write {
		err = db.checkWrite(q.SQL)
	}
	return err
}

// inputSchema keeps the parameters in the host's order, which a map would lose.
func inputSchema(params []NamedParam) json.RawMessage {
	type property struct {
		Type        ParamType `json:"type"`
		Description string    `json:"description,omitempty"`
		Enum        []string  `json:"enum,omitempty"`
	}
	encode := func(v any) string {
		data, _ := json.Marshal(v) // strings always encode
		return string(data)
	}
	var properties, required []string
	for _, p := range params {
		properties = append(properties, encode(p.Name)+":"+encode(property{cmp.Or(p.Type, TypeString), p.Description, p.Enum}))
		if !p.Optional {
			required = append(required, p.Name)
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, strings.Join(properties, ","), encode(required))
}
