package media

import (
	"bytes"
	"encoding/binary"
	"math"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/toolports.git/core"
	"example.com/toolports.git/kit"
	mediatools "example.com/toolports.git/tools-media"
)

func sox(t *testing.T, args ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	cmd := exec.Command("sox", args...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("sox %q: %v %s", args, err, &complaints)
	}
	return out
}

// seconds returns a recording's length, once sox agrees with the tool on both what
// the header states and what can be decoded.
func (a *agent) seconds(res core.Result) float64 {
	a.Helper()
	speech := res.Data.(*mediatools.Speech)
	file := filepath.Join(a.root, speech.Path)
	stated, _ := strconv.ParseFloat(strings.TrimSpace(string(sox(a.T, "--i", "-D", file))), 64)
	decoded := float64(len(sox(a.T, file, "-t", "u8", "-r", "8000", "-c", "1", "-", "vol", "0.5"))) / 8000
	if math.Abs(stated-speech.Seconds) > 0.1 || math.Abs(decoded-speech.Seconds) > 0.1 {
		a.Errorf("we say %v seconds, the header %v, and the sound %v", speech.Seconds, stated, decoded)
	}
	return speech.Seconds
}

const sentence = "This sentence is one of many, and all of them are spoken. "

func TestESpeak(t *testing.T) {
	t.Parallel()
	needPrograms(t, "espeak-ng", "sox")
	a := newAgent(t, kit.Config{Write: true, Media: kit.Media{Speech: "espeak-ng"}})
	speak := func(text, voice string, code core.Code) core.Result {
		return a.call("speak", mediatools.SpeakArgs{Text: text, Path: "out.wav", Voice: voice}, code)
	}
	ten := a.seconds(speak(strings.Repeat(sentence, 10), "", ""))
	long := speak(strings.Repeat(sentence, 80), "", "")
	if ratio := a.seconds(long) / ten; math.Abs(ratio-8) > 0.2 || long.Data.(*mediatools.Speech).Parts != 3 {
		t.Errorf("eight times the text is %v times as long: %+v", ratio, long.Data)
	}
	for _, text := range []string{"--version", "-w elsewhere.wav", "$(reboot) [[unfinished", "Grüße\x00\x01100A aus Köln"} {
		if a.seconds(speak(text, "de+f3", "")) < 0.5 {
			t.Errorf("%q was not spoken", text)
		}
	}
	for _, voice := range []string{"--help", "../../../voices/en", "/etc/hosts", "nosuchvoice", "alloy", "f3"} {
		speak("Hello", voice, core.ErrInvalidInput)
	}
	speak(strings.Repeat(sentence, 1000), "", core.ErrTooLarge)
}

func TestAServicesPartsAreJoined(t *testing.T) {
	t.Parallel()
	needPrograms(t, "sox")
	dir := t.TempDir()
	sox(t, "-n", "-r", "24000", "-b", "16", dir+"/tone.wav", "synth", "2", "sine", "440", "vol", "0.5")
	sox(t, dir+"/tone.wav", "-C", "-4.2", "--comment", "Title=A part", dir+"/tone.mp3")
	tones := &agent{root: dir}
	s := newService(t, func(w http.ResponseWriter, request map[string]string) {
		tone := tones.file("tone." + request["response_format"])
		switch {
		case strings.Contains(request["input"], "refused"):
			w.WriteHeader(http.StatusTooManyRequests)
		case request["response_format"] == "wav": // as a server that streams has it
			binary.LittleEndian.PutUint32(tone[4:], math.MaxUint32)
			binary.LittleEndian.PutUint32(tone[40:], math.MaxUint32)
		}
		_, _ = w.Write(tone)
	})
	a := newAgent(t, s.config())
	text := strings.Repeat(sentence, 100)
	for _, path := range []string{"a.wav", "a.mp3"} {
		seconds := a.seconds(a.call("speak", mediatools.SpeakArgs{Text: text, Path: path}, ""))
		spoken := ""
		for _, request := range s.take() {
			spoken += request["input"] + " "
			if request["at"] != "POST /v1/audio/speech" || request["model"] != "speaker" || request["voice"] != "alloy" || len(request["input"]) > 4096 {
				t.Errorf("it sent %v", request)
			}
		}
		if math.Abs(seconds-6) > 0.3 || spoken != text {
			t.Errorf("%s has %v seconds, of %d bytes of text", path, seconds, len(spoken))
		}
	}
	a.call("speak", mediatools.SpeakArgs{Text: text + "This is refused.", Path: "b.wav"}, core.ErrInterrupted, "2 of 3 parts were made and paid for")
	if a.file("b.wav") != nil {
		t.Error("half a speech was saved")
	}
}
