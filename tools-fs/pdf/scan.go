package pdf

import (
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

const (
	noText      = "[no text; the page is blank or only drawn, and view=image shows it]"
	scanned     = "[no text; the page is scanned or a picture, and view=image shows it]"
	stampedScan = "[the page is scanned or mostly a picture, so its words may be missing here; view=image shows it]"
	// maxStampBytes is more than a scanner or a court adds to a page as text.
	maxStampBytes = 400
	// maxScanObjects is more than the strips and layers of any scan.
	maxScanObjects = 500
)

// noteScan adds to a page's text that the rest is in a picture, if it is.
func (b *openPDF) noteScan(number int, text string) (string, error) {
	if len(text) > maxStampBytes {
		return text, nil
	}
	isScan, err := b.isMostlyPicture(number)
	empty := strings.TrimSpace(text) == ""
	switch {
	case isScan && empty:
		return scanned, err
	case isScan:
		return text + "\n" + stampedScan, err
	case empty:
		return noText, err
	}
	return text, err
}

// isMostlyPicture reports whether images cover a third of a page, as a photograph of a
// sheet does even with wide margins.
func (b *openPDF) isMostlyPicture(number int) (bool, error) {
	page := b.page(number)
	objects, err := b.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil {
		return false, err
	}
	var covered float64
	budget := maxScanObjects
	for i := 0; i < objects.Count && budget > 0; i++ {
		object, err := b.engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err != nil {
			return false, err
		}
		found, err := b.holdsImage(object.PageObject, &budget)
		if err != nil {
			return false, err
		}
		if !found {
			continue
		}
		box, err := b.engine.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject})
		if err != nil {
			return false, err
		}
		covered += float64(box.Right-box.Left) * float64(box.Top-box.Bottom)
	}
	size, err := b.engine.GetPageSize(&requests.GetPageSize{Page: page})
	if err != nil {
		return false, err
	}
	return covered > size.Width*size.Height/3, nil
}

// holdsImage looks into groups too, since tools that merge or stamp wrap a page in one.
// It takes each object that it visits from the budget.
func (b *openPDF) holdsImage(object references.FPDF_PAGEOBJECT, budget *int) (bool, error) {
	*budget--
	kind, err := b.engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
	if err != nil {
		return false, err
	}
	if kind.Type != enums.FPDF_PAGEOBJ_FORM {
		return kind.Type == enums.FPDF_PAGEOBJ_IMAGE, nil
	}
	members, err := b.engine.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: object})
	if err != nil {
		return false, err
	}
	for i := 0; i < members.Count && *budget > 0; i++ {
		member, err := b.engine.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)})
		if err != nil {
			return false, err
		}
		if found, err := b.holdsImage(member.PageObject, budget); found || err != nil {
			return found, err
		}
	}
	return false, nil
}
