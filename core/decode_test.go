package core_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

type scriptedDecoder struct {
	prefix, text string
	err          error
}

func (d scriptedDecoder) Sniff(head []byte) bool { return strings.HasPrefix(string(head), d.prefix) }

func (d scriptedDecoder) Decode(context.Context, core.Document) (core.Result, error) {
	return core.Result{Text: d.text}, d.err
}

func TestADecoderThatDeclinesPassesToTheNext(t *testing.T) {
	declines := scriptedDecoder{"PK", "declined", errors.ErrUnsupported}
	fails := scriptedDecoder{"PK", "failed", fmt.Errorf("read: %w", errors.ErrUnsupported)}
	other := scriptedDecoder{"%PDF", "other", nil}
	takes := scriptedDecoder{"PK", "taken", nil}
	for want, decoders := range map[string][]core.Decoder{
		"taken true false": {other, declines, takes},
		"failed true true": {fails, takes},
		" false false":     {other, declines},
	} {
		res, handled, err := core.Decode(t.Context(), decoders, []byte("PK.."), core.Document{})
		if got := fmt.Sprint(res.Text, " ", handled, err != nil); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCheckSelectorsNamesTheOneThatDoesNotApply(t *testing.T) {
	doc := core.Document{Name: "a.pdf", Pages: "1", View: core.ViewRaw}
	if err := doc.CheckSelectors("a PDF", "pages"); err != nil {
		t.Fatal(err)
	}
	doc.Region = "0,0,1,1"
	err := doc.CheckSelectors("a PDF", "pages")
	if !errors.Is(err, core.ErrInvalidInput) || !strings.Contains(err.Error(), "region") {
		t.Fatal(err)
	}
}
