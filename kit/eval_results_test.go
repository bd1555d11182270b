package kit

import "testing"

func TestCellsCanAskForEveryToolsResult(t *testing.T) {
	types := (&site{config: &Config{}}).resultTypes()
	for _, name := range toolNames() {
		if _, known := types[name]; !known && name != evalTool {
			t.Errorf("resultTypes does not have %s", name)
		}
	}
}
