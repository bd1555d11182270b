package grants

import (
	"testing"

	"example.com/toolports.git/kit"
)

func TestOpenAIsKeyGoesOnlyToItsOwnMediaEndpoint(t *testing.T) {
	getenv := func(name string) string { return map[string]string{"OPENAI_API_KEY": "made-up\n"}[name] }
	for flags, want := range map[mediaFlags]string{
		{ImageModel: "painter"}: "made-up",
		{Speech: "speaker"}:     "made-up",
		{Speech: "espeak-ng"}:   "",
		{ImageModel: "painter", MediaURL: "http://localhost:8080/v1"}: "",
	} {
		var config kit.Config
		if err := flags.apply(&config, getenv); err != nil || config.Media.Key != want {
			t.Errorf("%+v gave the key %q: %v", flags, config.Media.Key, err)
		}
	}
	keyless := mediaFlags{ImageModel: "painter"}
	if keyless.apply(new(kit.Config), func(string) string { return "" }) == nil {
		t.Error("a missing key is not noticed")
	}
}
