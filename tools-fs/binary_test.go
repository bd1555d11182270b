package fstools_test

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"example.com/toolports.git/core"
)

func TestWithNoDecoderAnImageThatAProviderWouldRefuseIsWithheld(t *testing.T) {
	ofSize := func(width, height int) string {
		var out bytes.Buffer
		must(t, png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height))))
		return out.String()
	}
	fits := ofSize(300, core.MaxImageSide)
	for want, content := range map[string]string{
		"300×2000 pixels)":                         fits,
		"not shown: the image is 1280×9000 pixels": ofSize(1280, 9000),
		"not shown: the image is damaged":          fits[:len(fits)-40],
		"not shown: the limit for an image is":     fits + strings.Repeat("\x00", core.MaxImageBytes),
	} {
		res, code := writable(t, "a.png="+content).call("read_file", `{"path":"a.png"}`)
		contains(t, res.Text, want)
		if code != "" || (len(res.Images) == 1) != (content == fits) {
			t.Errorf("%s: %d images, and the code %q", want, len(res.Images), code)
		}
	}
}
