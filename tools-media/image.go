package mediatools

import (
	"context"
	"encoding/json"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-media/internal/service"
)

// maxPromptLength is the API's own limit, in characters.
const maxPromptLength = 32_000

// ImageArgs are the arguments of generate_image.
type ImageArgs struct {
	Prompt string `json:"prompt"`
	Path   string `json:"path" desc:"Ends in .png, .jpg or .webp"`
	Size   string `json:"size,omitempty" desc:"Such as 1536x1024"`
}

var imageFormats = map[string]string{".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}

// GenerateImage makes one request, and never repeats it. If the image cannot be saved, the
// picture comes with the error.
func (m *Media) GenerateImage(ctx context.Context, args ImageArgs) (*Picture, error) {
	isSize, _ := regexp.MatchString(`^(|auto|\d{2,4}x\d{2,4})$`, args.Size)
	switch {
	case m.opts.ImageModel == "":
		return nil, notGranted("generating images")
	case strings.TrimSpace(args.Prompt) == "" || utf8.RuneCountInString(args.Prompt) > maxPromptLength:
		return nil, invalid("the prompt must have from 1 to %d characters", maxPromptLength)
	case !isSize:
		return nil, invalid("size must be such as 1024x1024 or 1536x1024, or auto")
	}
	extension, err := m.checkPath(ctx, args.Path, ".png", ".jpg", ".jpeg", ".webp")
	if err != nil {
		return nil, err
	}
	data, err := m.requestImage(ctx, args, imageFormats[extension])
	if err != nil {
		return nil, err
	}
	ctx, cancel := paidFor(ctx)
	defer cancel()
	picture, err := m.picture(ctx, data)
	if err != nil {
		return nil, errNoImage
	}
	name := args.Path
	if format := strings.TrimPrefix(http.DetectContentType(data), "image/"); format != imageFormats[extension] {
		picture.Notes = append(picture.Notes, "The service sent the format "+format+".")
		name = m.renamed(ctx, name, "."+strings.Replace(format, "jpeg", "jpg", 1))
	}
	if err := m.save(ctx, name, data); err != nil {
		return picture, core.Errorf(core.CodeOf(err), "the image was made and paid for, but not saved: %w", err)
	}
	picture.Path, picture.Size = name, int64(len(data))
	return picture, nil
}

// paidFor gives the time to save what has been paid for, even if the caller has just given up.
func paidFor(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
}

// renamed returns the name with another extension, unless that is taken or denied.
func (m *Media) renamed(ctx context.Context, name, extension string) string {
	other := strings.TrimSuffix(name, path.Ext(name)) + extension
	if m.opts.Workspace.Apply(ctx, []core.FileChange{{Path: other}}) != nil { // it only checks that there is no such file
		return name
	}
	return other
}

var errNoImage = core.Errorf(core.ErrFailed, "the service's answer holds no image, and may have been charged for")

func (m *Media) requestImage(ctx context.Context, args ImageArgs, format string) ([]byte, error) {
	if _, err := core.Reserve(ctx, service.MaxBodyBytes); err != nil {
		return nil, err
	}
	ctx, cancel := core.WithWorkLimit(ctx, m.opts.Timeout)
	defer cancel()
	// Only what differs from the API's defaults is sent. Its newer models refuse
	// response_format, and its older ones output_format.
	request := map[string]any{"model": m.opts.ImageModel, "prompt": args.Prompt}
	if args.Size != "" {
		request["size"] = args.Size
	}
	if format != "png" {
		request["output_format"] = format
	}
	body, err := m.service.Post(ctx, "images/generations", request)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data []struct {
			Bytes []byte `json:"b64_json"`
			URL   string
		}
	}
	if json.Unmarshal(body, &answer) != nil || len(answer.Data) == 0 {
		return nil, errNoImage
	}
	if image := answer.Data[0]; len(image.Bytes) > 0 || image.URL == "" {
		return image.Bytes, nil
	}
	return m.service.Fetch(ctx, answer.Data[0].URL)
}
