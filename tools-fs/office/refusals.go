package office

import (
	"errors"
	"slices"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/archive"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/office/internal/parts"
)

// refuseCompound says what a compound file is, by the names of its streams. It declines
// one that is not Office's, such as an installer.
func refuseCompound(name string, streams []string) error {
	has := func(stream string) bool {
		return slices.ContainsFunc(streams, func(other string) bool { return strings.EqualFold(other, stream) })
	}
	switch {
	case has("EncryptedPackage"):
		return refuseEncrypted(name, "Office")
	case has("WordDocument"):
		return refuseBinary(name, "a Word 97-2003 document (doc)", "docx")
	case has("Workbook"), has("Book"):
		return refuseBinary(name, "an Excel 97-2003 workbook (xls)", "xlsx")
	case has("PowerPoint Document"):
		return refuseBinary(name, "a PowerPoint 97-2003 presentation (ppt)", "pptx")
	}
	return errors.ErrUnsupported
}

func refuseEncrypted(name, family string) error {
	return core.Errorf(core.ErrInvalidInput, "%s is an encrypted %s file; ask for a copy that is saved without a password", confine.Quote(name), family)
}

func refuseBinary(name, kind, readable string) error {
	return core.Errorf(core.ErrUnavailable, "%s is %s, which cannot be read; convert it, as with soffice --headless --convert-to %s", confine.Quote(name), kind, readable)
}

// failure explains why the reading ended early. It is nil if it did not, or if only
// the page was full.
func (c *call) failure() error {
	err, name := c.pkg.Err(), confine.Quote(c.doc.Name)
	if err == nil || errors.Is(err, errPageFull) {
		return nil
	}
	if _, explained := errors.AsType[*core.Error](err); explained {
		return err
	}
	if limit, passed := errors.AsType[parts.LimitError](err); passed {
		return core.Errorf(core.ErrTooLarge, "%s %s; view=raw lists its parts", name, limit)
	}
	if errors.Is(err, parts.ErrBudget) || errors.Is(err, archive.ErrBudget) {
		return core.Errorf(core.ErrTooLarge, "that part of %s lies beyond the %d bytes of XML that one call may read", name, c.opts.MaxBytes)
	}
	return core.Errorf(core.ErrFailed, "%s is damaged: %w; view=raw lists its parts", name, err)
}
