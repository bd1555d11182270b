package pdf

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"example.com/toolports.git/core"
)

// What people type into a PDF is not in the text of its page. It is in annotations:
// the fields of a form, boxes of text, and comments.

const (
	// maxAnnotationBytes bounds the lines of one page, since many can share one long value.
	maxAnnotationBytes = 1 << 20
	maxLabelBytes      = 300
	// passwordFlag is bit 14 of a text field's flags, in ISO 32000.
	passwordFlag = 1 << 13
)

// annotations returns a line for each visible field and comment of a page.
func (b *openPDF) annotations(number int) (string, error) {
	page := b.page(number)
	count, err := b.engine.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil || count.Count == 0 {
		return "", err
	}
	if err := b.openForm(); err != nil {
		return "", err
	}
	if _, err := b.engine.FORM_OnAfterLoadPage(&requests.FORM_OnAfterLoadPage{Page: page, FormHandle: b.form}); err != nil {
		return "", err
	}
	defer b.engine.FORM_OnBeforeClosePage(&requests.FORM_OnBeforeClosePage{Page: page, FormHandle: b.form}) //nolint:errcheck // the next call fails too
	var lines strings.Builder
	for i := range count.Count {
		if lines.Len() > maxAnnotationBytes {
			fmt.Fprintf(&lines, "\n[%d more annotations are left out: a page's limit is %d bytes]", count.Count-i, maxAnnotationBytes)
			break
		}
		line, err := b.annotation(page, i)
		if err != nil {
			return "", err
		}
		if line != "" {
			lines.WriteString("\n" + line)
		}
	}
	return lines.String(), nil
}

// openForm reads the document's fields, once. The engine demands every one of the callbacks.
func (b *openPDF) openForm() error {
	if b.form != "" {
		return nil
	}
	opened, err := b.engine.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{
		Document: b.ref,
		FormFillInfo: structs.FPDF_FORMFILLINFO{
			FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
			FFI_SetCursor:          func(enums.FXCT) {},
			FFI_SetTimer:           func(int, func(int)) int { return 0 },
			FFI_KillTimer:          func(int) {},
			FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
			FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
			FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return 0 },
			FFI_ExecuteNamedAction: func(string) {},
		},
	})
	if err != nil {
		return err
	}
	b.form = opened.FormHandle
	return nil
}

// closeForm also takes the form out of a table that the library keeps for the whole process.
func (b *openPDF) closeForm() {
	if b.form != "" {
		_, _ = b.engine.FPDFDOC_ExitFormFillEnvironment(&requests.FPDFDOC_ExitFormFillEnvironment{FormHandle: b.form}) // the engine is about to go
	}
}

// annotation returns "" for one that says nothing, or that a viewer does not show.
func (b *openPDF) annotation(page requests.Page, index int) (string, error) {
	opened, err := b.engine.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: index})
	if err != nil {
		return "", nil // writers leave null in the place of one that was deleted
	}
	a := opened.Annotation
	defer b.engine.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: a}) //nolint:errcheck // the next call fails too
	flags, err := b.engine.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: a})
	if err != nil || flags.Flags&(enums.FPDF_ANNOT_FLAG_HIDDEN|enums.FPDF_ANNOT_FLAG_NOVIEW) != 0 {
		return "", err
	}
	kind, err := b.engine.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})
	if err != nil {
		return "", err
	}
	label := "[comment] "
	switch kind.Subtype {
	case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		return b.field(a)
	case enums.FPDF_ANNOT_SUBTYPE_LINK, enums.FPDF_ANNOT_SUBTYPE_POPUP: // they repeat other text
		return "", nil
	case enums.FPDF_ANNOT_SUBTYPE_FREETEXT:
		label = "[text box] "
	}
	contents, err := b.engine.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: "Contents"})
	if err != nil || strings.TrimSpace(contents.Value) == "" {
		return "", err
	}
	return label + contents.Value, nil
}

func (b *openPDF) field(a references.FPDF_ANNOTATION) (string, error) {
	kind, err := b.engine.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: b.form, Annotation: a})
	if err != nil {
		return "", nil //nolint:nilerr // it belongs to no field, and so has no value
	}
	var value string
	switch kind.FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_TEXTFIELD:
		value, err = b.typedValue(a)
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX, enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		value, err = b.tickedValue(a)
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		value, err = b.chosenValue(a)
	case enums.FPDF_FORMFIELD_TYPE_SIGNATURE:
		value = "(a place for a signature, which is not checked)"
	default:
		return "", nil
	}
	if err != nil {
		return "", err
	}
	name, err := b.engine.FPDFAnnot_GetFormFieldName(&requests.FPDFAnnot_GetFormFieldName{FormHandle: b.form, Annotation: a})
	if err != nil {
		return "", err
	}
	// The name is often a code, and the tip is for people.
	tip, err := b.engine.FPDFAnnot_GetFormFieldAlternateName(&requests.FPDFAnnot_GetFormFieldAlternateName{FormHandle: b.form, Annotation: a})
	if err != nil {
		return "", err
	}
	label := core.Clip(cmp.Or(tip.FormFieldAlternateName, name.FormFieldName), maxLabelBytes)
	return "[field] " + label + ": " + cmp.Or(value, "(empty)"), nil
}

func (b *openPDF) typedValue(a references.FPDF_ANNOTATION) (string, error) {
	value, err := b.engine.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: b.form, Annotation: a})
	if err != nil || value.FormFieldValue == "" {
		return "", err
	}
	flags, err := b.engine.FPDFAnnot_GetFormFieldFlags(&requests.FPDFAnnot_GetFormFieldFlags{FormHandle: b.form, Annotation: a})
	if err != nil {
		return "", err
	}
	if flags.Flags&passwordFlag != 0 {
		return "(a password, not shown)", nil
	}
	return value.FormFieldValue, nil
}

// tickedValue names the choice too, since the boxes of one question share their field.
func (b *openPDF) tickedValue(a references.FPDF_ANNOTATION) (string, error) {
	state, err := b.engine.FPDFAnnot_IsChecked(&requests.FPDFAnnot_IsChecked{FormHandle: b.form, Annotation: a})
	if err != nil {
		return "", err
	}
	choice, err := b.engine.FPDFAnnot_GetFormFieldExportValue(&requests.FPDFAnnot_GetFormFieldExportValue{FormHandle: b.form, Annotation: a})
	if err != nil {
		return "", err
	}
	box := "[ ]"
	if state.IsChecked {
		box = "[x]"
	}
	if choice.Value == "Yes" || choice.Value == "On" { // what a box with no name of its own is called
		return box, nil
	}
	return box + " " + choice.Value, nil
}

// chosenValue gives the labels that a reader sees, where the value may be a code.
func (b *openPDF) chosenValue(a references.FPDF_ANNOTATION) (string, error) {
	options, err := b.engine.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: b.form, Annotation: a})
	if err != nil {
		return b.typedValue(a) // it has no list
	}
	var chosen []string
	for i := range options.OptionCount {
		state, err := b.engine.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: b.form, Annotation: a, Index: i})
		if err != nil {
			return "", err
		}
		if !state.IsOptionSelected {
			continue
		}
		label, err := b.engine.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: b.form, Annotation: a, Index: i})
		if err != nil {
			return "", err
		}
		chosen = append(chosen, core.Clip(label.OptionLabel, maxLabelBytes))
	}
	if len(chosen) == 0 { // some lists let one type another answer
		return b.typedValue(a)
	}
	return strings.Join(chosen, "; "), nil
}

// formNotes warns of a form that is kept as XML, whose pages are only a stand-in.
func (b *openPDF) formNotes() ([]string, error) {
	kind, err := b.engine.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: b.ref})
	if err != nil || kind.FormType != enums.FPDF_FORMTYPE_XFA_FULL {
		return nil, err
	}
	return []string{"this is an XFA form, whose own pages and values cannot be read here"}, nil
}
