package grants

import (
	"cmp"
	"fmt"
	"strings"

	"example.com/toolports.git/kit"
)

// mediaKeyVariable holds the key of --image-model and --speech.
const mediaKeyVariable = "TOOLPORTS_MEDIA_KEY"

type mediaFlags struct {
	Diagrams   bool   `help:"Give render_diagram, which draws DOT with Graphviz, and Mermaid and SVG with Chromium."`
	Mermaid    string `type:"path" placeholder:"FILE" help:"Mermaid's mermaid.min.js. The default is that of npm install -g mermaid, or the workspace's."`
	ImageModel string `name:"image-model" placeholder:"NAME" help:"With --write, give generate_image on this model. The key comes from TOOLPORTS_MEDIA_KEY."`
	Speech     string `placeholder:"ENGINE" help:"With --write, give speak, by espeak-ng or on the model of this name."`
	MediaURL   string `name:"media-url" placeholder:"URL" help:"Those models' OpenAI-compatible endpoint. The default is OpenAI's, which also takes OPENAI_API_KEY."`
}

// apply sends OpenAI's key from the environment to OpenAI alone.
func (f *mediaFlags) apply(config *kit.Config, getenv Getenv) error {
	media := &config.Media
	*media = kit.Media{Diagrams: f.Diagrams, Mermaid: f.Mermaid, ImageModel: f.ImageModel, Speech: f.Speech, URL: f.MediaURL}
	if f.ImageModel == "" && (f.Speech == "" || f.Speech == "espeak-ng") {
		return nil
	}
	// A key that came from a file mostly ends in a newline.
	media.Key = strings.TrimSpace(getenv(mediaKeyVariable))
	if media.URL != "" {
		return nil
	}
	media.Key = cmp.Or(media.Key, strings.TrimSpace(getenv("OPENAI_API_KEY")))
	if media.Key == "" {
		return fmt.Errorf("--image-model, and --speech other than espeak-ng, need --media-url, or a key in %s or OPENAI_API_KEY", mediaKeyVariable)
	}
	return nil
}
