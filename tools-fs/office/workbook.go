package office

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
	"example.com/toolports.git/tools-fs/office/internal/grid"
)

func (c *call) workbook(format string, sheets []grid.Sheet) (core.Result, error) {
	if err := c.doc.CheckSelectors("a workbook", "entry", "query"); err != nil {
		return core.Result{}, err
	}
	if err := c.failure(); err != nil {
		return core.Result{}, err
	}
	chosen, err := c.chooseSheets(sheets)
	if err != nil {
		return core.Result{}, err
	}
	if c.doc.Query != "" {
		return c.query(chosen[0], sheets)
	}
	page := &Page{Path: c.doc.Name, Format: format, sheetList: c.sheetList(sheets)}
	for _, sheet := range sheets {
		page.Sheets = append(page.Sheets, Sheet{Name: sheet.Name, Hidden: sheet.Hidden})
	}
	rows := &rowPager{call: c, page: page, room: c.room(page)}
	for _, sheet := range chosen {
		rows.addSheet(sheet)
	}
	if err := c.failure(); err != nil {
		return core.Result{}, err
	}
	if c.doc.Offset > 1 && rows.taken == 0 {
		return core.Result{}, core.Errorf(core.ErrInvalidInput, "the sheet %s has nothing from row %d on; offset=-1 gives its last row", confine.Quote(chosen[0].Name), c.doc.Offset)
	}
	if len(chosen) == len(sheets) && page.NextOffset == 0 {
		page.sheetList = ""
	}
	return core.Present(page, nil)
}

// chooseSheets returns the sheet that entry names. Without one it returns those that
// are not hidden, or just the first of them if rows are asked for by number.
func (c *call) chooseSheets(sheets []grid.Sheet) ([]grid.Sheet, error) {
	if len(sheets) == 0 {
		return nil, core.Errorf(core.ErrFailed, "%s has no sheets; view=raw lists its parts", confine.Quote(c.doc.Name))
	}
	if c.doc.Entry != "" {
		return c.namedSheet(sheets)
	}
	shown := slices.DeleteFunc(slices.Clone(sheets), func(s grid.Sheet) bool { return s.Hidden })
	if len(shown) == 0 {
		shown = sheets
	}
	if c.doc.Offset != 0 || c.doc.Limit != 0 {
		return shown[:1], nil
	}
	return shown, nil
}

func (c *call) namedSheet(sheets []grid.Sheet) ([]grid.Sheet, error) {
	loose := func(name string) string { return strings.ToLower(strings.TrimSpace(norm.NFC.String(name))) }
	place := slices.IndexFunc(sheets, func(s grid.Sheet) bool { return s.Name == c.doc.Entry })
	if place < 0 {
		wanted := loose(c.doc.Entry)
		place = slices.IndexFunc(sheets, func(s grid.Sheet) bool { return loose(s.Name) == wanted })
	}
	if place < 0 {
		return nil, core.Errorf(core.ErrNotFound, "%s has no sheet or part %s; its sheets are %s, and view=raw lists its parts",
			confine.Quote(c.doc.Name), confine.Quote(c.doc.Entry), c.sheetList(sheets))
	}
	return sheets[place : place+1], nil
}

// sheetList names as many sheets as fit in a quarter of the output.
func (c *call) sheetList(sheets []grid.Sheet) string {
	var names []string
	room := core.OutputLimit(c.ctx) / 4
	for i, sheet := range sheets {
		name := strconv.Quote(core.Clip(sheet.Name, 200))
		if sheet.Hidden {
			name += " (hidden)"
		}
		room -= len(name) + len(", ")
		if room < 0 {
			names = append(names, fmt.Sprintf("%d more", len(sheets)-i))
			break
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}
