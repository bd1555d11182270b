package mediatools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-media/internal/audio"
)

const (
	// maxTextLength is about fifty minutes of speech, in characters.
	maxTextLength = 50_000
	// maxPartLength is within the API's limit of 4,096 characters, and within the
	// smaller one that some of its models have in tokens.
	maxPartLength = 2000
	maxAudioBytes = 256 << 20
)

// SpeakArgs are the arguments of speak.
type SpeakArgs struct {
	Text  string `json:"text"`
	Path  string `json:"path"`
	Voice string `json:"voice,omitempty"`
}

// A Speech is a saved recording.
type Speech struct {
	Path    string  `json:"path"`
	Size    int64   `json:"size"`
	Seconds float64 `json:"seconds"`
	// Parts is how many the text was split into.
	Parts int `json:"parts"`
}

func (s *Speech) String() string {
	return fmt.Sprintf("Saved %s: %.1f seconds, %d bytes.", s.Path, s.Seconds, s.Size)
}

// Speak saves a text as speech. A long one is spoken in parts, which are joined.
func (m *Media) Speak(ctx context.Context, args SpeakArgs) (*Speech, error) {
	// A voice is the one argument that a program is given, so it can be neither an option nor a path.
	isVoice, _ := regexp.MatchString(`^(|[A-Za-z][\w+-]{0,63})$`, args.Voice)
	text := strings.TrimSpace(strings.Map(withoutControls, args.Text))
	switch {
	case m.opts.Speech == "":
		return nil, notGranted("speech")
	case text == "":
		return nil, invalid("the text is empty")
	case utf8.RuneCountInString(text) > maxTextLength:
		return nil, core.Errorf(core.ErrTooLarge, "the text may have %d characters; make several files", maxTextLength)
	case !isVoice:
		return nil, invalid("a voice is a name of letters, digits, + and -")
	}
	extensions := []string{".wav", ".mp3"}
	if m.opts.Speech == ESpeak {
		extensions = extensions[:1]
	}
	extension, err := m.checkPath(ctx, args.Path, extensions...)
	if err != nil {
		return nil, err
	}
	parts := audio.Split(text, maxPartLength)
	recording, err := m.record(ctx, parts, args.Voice, extension[1:])
	if err != nil {
		return nil, err
	}
	ctx, cancel := paidFor(ctx)
	defer cancel()
	file := recording.File()
	if err := m.save(ctx, args.Path, file); err != nil {
		return nil, err
	}
	return &Speech{Path: args.Path, Size: int64(len(file)), Seconds: recording.Seconds(), Parts: len(parts)}, nil
}

// withoutControls drops the characters that espeak-ng takes for commands.
func withoutControls(r rune) rune {
	if unicode.IsControl(r) && r != '\n' {
		return ' '
	}
	return r
}

func (m *Media) record(ctx context.Context, parts []string, voice, format string) (audio.Recording, error) {
	const bytesPerCharacter = 2 * 4000 // of plain samples, in the parts and again in the file
	if _, err := core.Reserve(ctx, int64(utf8.RuneCountInString(strings.Join(parts, "")))*bytesPerCharacter); err != nil {
		return nil, err
	}
	ctx, cancel := core.WithWorkLimit(ctx, m.opts.Timeout)
	defer cancel()
	recording, size := audio.New(format), 0
	for i, part := range parts {
		core.ReportProgress(ctx, core.Progress{Done: float64(i), Total: float64(len(parts))})
		data, err := m.say(ctx, part, voice, format)
		size += len(data)
		if err == nil && size > maxAudioBytes {
			err = core.Errorf(core.ErrTooLarge, "the speech is over %d MiB; make several files", maxAudioBytes>>20)
		}
		if err == nil {
			err = recording.Add(data)
		}
		if e, ok := errors.AsType[*core.Error](err); ok && i > 0 && m.opts.Speech != ESpeak {
			// As rate_limited, it would be an invitation to pay for them again.
			return nil, core.Errorf(core.ErrInterrupted, "%d of %d parts were made and paid for, and nothing is saved: %s", i, len(parts), e.Message)
		}
		if err != nil {
			return nil, err
		}
	}
	return recording, nil
}

func (m *Media) say(ctx context.Context, text, voice, format string) ([]byte, error) {
	if m.opts.Speech != ESpeak {
		return m.service.Post(ctx, "audio/speech", map[string]any{"model": m.opts.Speech, "input": text, "voice": cmp.Or(voice, "alloy"), "response_format": format})
	}
	sandbox, program, err := m.opts.Launch(ctx, ESpeak)
	if err != nil {
		return nil, err
	}
	defer sandbox.Close()
	var out bytes.Buffer // the length of a part bounds it
	complaints := core.NewHeadTail(300)
	exit, err := sandbox.Run(ctx, core.Command{
		Path: program, Args: []string{"--stdin", "--stdout", "-b", "1", "-v", cmp.Or(voice, "en")}, Stdout: &out, Stderr: complaints,
		Stdin: strings.NewReader(strings.ReplaceAll(text, "[", "[ ") + "\n"), // two brackets would begin phonemes
	})
	switch {
	case err != nil:
		return nil, err
	// It takes some names that are no language for a variant's, and then crashes.
	case exit.Code != 0 && strings.Contains(complaints.String(), "voice"), strings.Contains(complaints.String(), "Unknown phoneme table"):
		return nil, invalid("espeak-ng has no voice %q; give a language such as en-us or de", voice)
	case exit.Code != 0:
		return nil, core.Errorf(core.ErrFailed, "espeak-ng failed: %s", strings.TrimSpace(complaints.String()+" "+exit.Signal))
	}
	return out.Bytes(), nil
}
