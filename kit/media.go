package kit

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"example.com/toolports.git/core"
	exectools "example.com/toolports.git/tools-exec"
	httptools "example.com/toolports.git/tools-http"
	mediatools "example.com/toolports.git/tools-media"
)

// Media grants diagrams, generated images and speech. The fields without a comment are
// those of [mediatools.Options].
type Media struct {
	Diagrams bool // --diagrams
	// Mermaid is the path of mermaid.min.js. The default is that of a package which npm has
	// installed globally, or else in the workspace (--mermaid).
	Mermaid string

	ImageModel string // --image-model
	Speech     string // --speech
	URL        string // --media-url
	Key        string
}

func (m *Media) runsPrograms() bool { return m.Diagrams || m.Speech == mediatools.ESpeak }

func (s *site) openMedia(context.Context) ([]core.ToolDefinition, error) {
	grant := &s.config.Media
	saves := grant.ImageModel+grant.Speech != ""
	switch {
	case !grant.Diagrams && !saves:
		return nil, nil
	case saves && !s.config.Write:
		return nil, invalid("--image-model and --speech need --write")
	case grant.runsPrograms():
		// A system that cannot confine them is refused now, and not at the first call.
		trial, err := s.mediaSandbox("")
		if err != nil {
			return nil, err
		}
		trial.Close()
	}
	opts := mediatools.Options{
		Diagrams: grant.Diagrams, ImageModel: grant.ImageModel, Speech: grant.Speech, URL: grant.URL, Key: grant.Key,
		Launch: s.launchRenderer, Mermaid: s.readMermaid, Decoders: s.decoders,
	}
	if s.config.Write {
		opts.Workspace = s.files
	}
	if grant.ImageModel != "" {
		var err error
		opts.Fetch, err = s.imageFetcher()
		if err != nil {
			return nil, err
		}
	}
	media, err := mediatools.New(opts)
	if err != nil {
		return nil, err
	}
	return media.Tools(), nil
}

// imageFetcher keeps to the web's rules, and has none of its credentials.
func (s *site) imageFetcher() (*http.Client, error) {
	rules := &s.config.Web
	opts := httptools.Options{AllowHosts: rules.AllowHosts, DenyHosts: rules.DenyHosts, AllowAddrs: rules.AllowAddrs, MaxBodyBytes: 32 << 20}
	if rules.Proxy != nil {
		opts.Proxy = http.ProxyURL(rules.Proxy)
	}
	web, err := httptools.New(opts)
	if err != nil {
		return nil, err
	}
	s.closeLater(web)
	return web.Client(), nil
}

// mediaSandbox may be at the basic level, which also has no network and no files.
func (s *site) mediaSandbox(program string) (*exectools.Sandbox, error) {
	opts := s.apartOptions(program)
	opts.MinLevel = s.config.Commands.MinLevel
	return exectools.NewEmptySandbox(opts)
}

func (s *site) findRenderer(program string) (string, error) {
	if program == mediatools.Chromium {
		return s.findBrowser()
	}
	path, err := s.findProgram(program)
	if core.CodeOf(err) == core.ErrUnavailable {
		return "", core.Errorf(core.ErrUnavailable, "%s. On Debian: apt install %s", message(err), cmp.Or(map[string]string{mediatools.Dot: "graphviz"}[program], program))
	}
	return path, err
}

func (s *site) launchRenderer(_ context.Context, program string) (mediatools.Sandbox, string, error) {
	path, err := s.findRenderer(program)
	if err != nil {
		return nil, "", err
	}
	sandbox, err := s.mediaSandbox(path)
	if err != nil {
		return nil, "", err
	}
	return sandbox, path, nil
}

// mermaidPlaces returns where the library may be. It runs with no network and no files, so
// even the workspace's copy can do no more than draw.
func (s *site) mermaidPlaces() (places []string) {
	if given := s.config.Media.Mermaid; given != "" {
		path, _ := filepath.Abs(given) // without a working directory, it is not found
		return []string{path}
	}
	prefixes := []string{"/usr/local/lib", "/usr/lib", "/opt/homebrew/lib", s.physical}
	if node, err := s.findProgram("node"); err == nil {
		prefixes = slices.Insert(prefixes, 0, filepath.Join(realPath(node), "../../lib"))
	}
	for _, prefix := range prefixes {
		for _, file := range []string{"mermaid/dist/mermaid.min.js", "@mermaid-js/mermaid-cli/node_modules/mermaid/dist/mermaid.min.js"} {
			places = append(places, filepath.Join(prefix, "node_modules", file))
		}
	}
	return places
}

func (s *site) readMermaid(ctx context.Context) ([]byte, error) {
	for _, place := range s.mermaidPlaces() {
		// Where the model can put a link, the file tools must be the ones to follow it.
		target, links := core.FollowLinks(place)
		inReach := func(path string) bool {
			return slices.ContainsFunc(append(s.writable(), s.config.Root), func(dir string) bool { return within(realPath(dir), path) })
		}
		if !slices.ContainsFunc(append(links, target), inReach) {
			if library, err := os.ReadFile(target); err == nil {
				return library, nil
			}
		} else if rel, ok := below(s.physical, target); ok && s.files != nil {
			if file, err := s.files.Load(ctx, rel); err == nil && file.Exists {
				return file.Content, nil
			}
		}
	}
	return nil, core.Errorf(core.ErrUnavailable, "Mermaid is not installed. The user can run npm install -g mermaid, or name its mermaid.min.js with --mermaid")
}
