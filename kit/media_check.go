package kit

import (
	"context"

	"example.com/toolports.git/core"
	fstools "example.com/toolports.git/tools-fs"
	mediatools "example.com/toolports.git/tools-media"
)

// checkMedia really draws and speaks. It asks no endpoint, since that would cost money.
func (s *site) checkMedia(ctx context.Context) (findings []Finding) {
	grant := &s.config.Media
	if grant.ImageModel != "" || grant.Speech != "" && grant.Speech != mediatools.ESpeak {
		findings = append(findings, Finding{"media endpoint", Note, "it is not tried, since each request costs money"})
	}
	if !grant.runsPrograms() {
		return findings
	}
	files, err := fstools.New(s.root, fstools.Options{Paths: s.paths})
	if err != nil {
		return append(findings, problem("media", err))
	}
	defer files.Close()
	trial := *s
	trial.files = files // for the workspace's Mermaid
	media, err := mediatools.New(mediatools.Options{
		Diagrams: true, Speech: mediatools.ESpeak, Workspace: nowhere{}, Launch: trial.launchRenderer, Mermaid: trial.readMermaid,
	})
	if err != nil {
		return append(findings, problem("media", err))
	}
	if grant.Diagrams {
		findings = append(findings, checkDiagrams(ctx, media)...)
	}
	if grant.Speech == mediatools.ESpeak {
		_, err := media.Speak(ctx, mediatools.SpeakArgs{Text: "Hello.", Path: "trial.wav"})
		findings = append(findings, outcome("program espeak-ng", "it speaks in its sandbox", err))
	}
	return findings
}

// checkDiagrams takes a missing renderer for a problem only if there is no other.
func checkDiagrams(ctx context.Context, media *mediatools.Media) (findings []Finding) {
	missing := Problem
	for _, sample := range []mediatools.DiagramArgs{
		{Format: "dot", Source: "digraph { a -> b }"}, {Format: "svg", Source: `<svg width="9" height="9"/>`}, {Format: "mermaid", Source: "flowchart TD\na --> b"},
	} {
		_, err := media.RenderDiagram(ctx, sample)
		findings = append(findings, outcome("diagrams "+sample.Format, "it is drawn in its sandbox", err))
		if err == nil {
			missing = Note
		}
	}
	for i := range findings {
		if findings[i].Status == Problem {
			findings[i].Status = missing
		}
	}
	return findings
}

// nowhere is a workspace that has nothing and keeps nothing.
type nowhere struct{}

func (nowhere) Load(context.Context, string) (core.FileState, error) { return core.FileState{}, nil }
func (nowhere) Apply(context.Context, []core.FileChange) error       { return nil }
