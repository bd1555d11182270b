// Package wire holds the encodings that both of OpenAI's APIs use.
package wire

import (
	"encoding/base64"
	"encoding/json"

	"example.com/toolports.git/core"
)

// ImageTypes are the formats that OpenAI accepts.
var ImageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// DataURL returns an image as a data: URL.
func DataURL(image core.Image) string {
	return "data:" + image.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// Parameters returns a tool's schema as the SDK's map. Its values stay encoded,
// so the arguments keep their order.
func Parameters(def core.ToolDefinition) map[string]any {
	var keywords map[string]json.RawMessage
	_ = json.Unmarshal(def.InputSchema, &keywords) // a Toolset admits only objects
	// The API refuses an object that has no properties.
	parameters := map[string]any{"properties": json.RawMessage("{}")}
	for name, value := range keywords {
		parameters[name] = value
	}
	return parameters
}
