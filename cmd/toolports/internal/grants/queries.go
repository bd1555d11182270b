package grants

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"example.com/toolports.git/cmd/toolports/internal/settings"
	dbtools "example.com/toolports.git/tools-db"
)

// readQueries reads the file of --db-queries, whose keys are the fields of
// [dbtools.NamedQuery] in lower case.
func readQueries(file string) ([]dbtools.NamedQuery, error) {
	if file == "" {
		return nil, nil
	}
	text, err := settings.ReadTOML(file)
	if err != nil {
		return nil, err
	}
	var content struct {
		Query []dbtools.NamedQuery `toml:"query"`
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&content)
	if e, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := e.Errors[0].Position()
		return nil, fmt.Errorf("line %d: unknown key %q", line, strings.Join(e.Errors[0].Key(), "."))
	}
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := e.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	if err == nil && len(content.Query) == 0 {
		err = errors.New("the file has no [[query]]")
	}
	return content.Query, err
}
