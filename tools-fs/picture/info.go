package picture

import (
	"fmt"
	"image"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/internal/raster"
)

// Info describes an image, and what was shown of it.
type Info struct {
	Path string `json:"path"`
	// MIMEType and Size are those of the file.
	MIMEType string `json:"mime_type"`
	Size     int64  `json:"size"`
	// Width and Height are the real size in pixels, upright.
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`
	// Region is the part that was shown, as "x,y,w,h", if one was asked for.
	Region string `json:"region,omitempty"`
	// ShownWidth and ShownHeight are the size of the result's image.
	ShownWidth  int `json:"shown_width,omitempty"`
	ShownHeight int `json:"shown_height,omitempty"`
	// Withheld says why the result has no image.
	Withheld string   `json:"withheld,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// String returns the text that goes with the image.
func (i *Info) String() string {
	name := core.Clip(i.Path, 300)
	if !confine.Addressable(name) {
		name = strconv.Quote(name)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s (%s, %d bytes", name, i.MIMEType, i.Size)
	if i.Width > 0 {
		fmt.Fprintf(&out, ", %d×%d pixels", i.Width, i.Height)
	}
	out.WriteString(")")
	if i.Withheld != "" {
		out.WriteString(" is not shown: " + i.Withheld)
	}
	for _, note := range i.Notes {
		out.WriteString("\n[" + note + "]")
	}
	return out.String()
}

func (i *Info) note(format string, args ...any) {
	i.Notes = append(i.Notes, fmt.Sprintf(format, args...))
}

// explain notes how the image that is shown differs from the file.
func (i *Info) explain(p *plan) {
	if p.orientation != asStored {
		i.note("turned upright; the file stores it as %d×%d, with EXIF orientation %d", p.stored.X, p.stored.Y, p.orientation)
	}
	subject := "shown"
	if i.Region != "" {
		subject = "the region " + i.Region + " is shown"
	}
	if image.Pt(i.ShownWidth, i.ShownHeight) == p.part.Size() {
		if i.Region != "" {
			i.note("%s at full detail", subject)
		}
		return
	}
	i.note("%s scaled down to %d×%d; read_file with region=x,y,w,h, in pixels of the real size, gives a part at full detail", subject, i.ShownWidth, i.ShownHeight)
	const listed = 12
	all := strips(p.part)
	if len(all) == 0 {
		return
	}
	var list strings.Builder
	for _, strip := range all[:min(len(all), listed)] {
		list.WriteString(" region=" + raster.Selector(strip))
	}
	if len(all) > listed {
		list.WriteString(" and so on")
	}
	i.note("small text is illegible at this scale; read it in %d parts:%s", len(all), &list)
}

// strips divides a long, narrow part, such as a screenshot of a whole page, into
// pieces that can be read. It returns none if scaling leaves the part legible.
func strips(part image.Rectangle) []image.Rectangle {
	const overlap = 50 // so that a line that one strip cuts is whole in the next
	long, short := max(part.Dx(), part.Dy()), min(part.Dx(), part.Dy())
	if long < 2*short || long < core.MaxImageSide*3/2 {
		return nil
	}
	length := max(short, core.MaxImageSide)
	var all []image.Rectangle
	for start := 0; start+overlap < long; start += length - overlap {
		strip := image.Rect(0, start, short, start+length)
		if part.Dx() > part.Dy() {
			strip = image.Rect(start, 0, start+length, short)
		}
		all = append(all, strip.Add(part.Min).Intersect(part))
	}
	return all
}
