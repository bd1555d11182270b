package office

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/office/internal/grid"
)

// maxBlankCells is the longest gap in a row that is written out. After a longer one, a
// cell names its column.
const maxBlankCells = 6

// A rowPager fills a page with the rows of one sheet after another.
type rowPager struct {
	*call
	page  *Page
	room  int // bytes
	taken int // rows
}

func (p *rowPager) addSheet(sheet grid.Sheet) {
	if p.pkg.Err() != nil {
		return
	}
	first := p.firstRow(sheet)
	// The title waits for the first row, so that no page ends with one.
	title := newSheetTitle(sheet, p.room/2)
	remark := title.addRemark
	if first > 1 {
		remark = func(string) {}
	}
	before := p.taken
	for row := range sheet.Rows(first, remark) {
		if !p.addRow(sheet, row, title.lines()) {
			return
		}
		title = nil
	}
	if p.taken == before && !p.add(append(title.lines(), "[no cells]")) {
		p.stop(sheet, 1)
	}
}

// firstRow returns the number of the row that offset names.
func (p *rowPager) firstRow(sheet grid.Sheet) int {
	const entryBytes = 16 // in a slice that grows
	if p.doc.Offset >= 0 {
		return max(p.doc.Offset, 1)
	}
	var numbers []int32
	for row := range sheet.Rows(1, func(string) {}) {
		p.pkg.Keep(entryBytes)
		numbers = append(numbers, int32(row.Number))
	}
	p.pkg.Allow(p.opts.MaxBytes)
	if place := len(numbers) + p.doc.Offset; place > 0 {
		return int(numbers[place])
	}
	return 1
}

// addRow adds a row after the lines above it, and reports whether more are wanted.
func (p *rowPager) addRow(sheet grid.Sheet, row grid.Row, above []string) bool {
	line := rowLine(row, p.room)
	isOnly := len(p.page.Lines) == 0
	if space := max(p.room-size(above)-len("…\n"), 1); isOnly && len(line) > space {
		line = core.Clip(line, space)
		p.note(fmt.Sprintf("row %d is clipped; query reaches the rest", row.Number))
	}
	if p.doc.Limit > 0 && p.taken == p.doc.Limit || !p.add(append(above, line)) {
		p.stop(sheet, row.Number)
		return false
	}
	p.taken++
	if slices.ContainsFunc(row.Cells, func(cell grid.Cell) bool { return cell.Uncalculated }) {
		p.note("formulas that were saved with no value are shown as written")
	}
	return true
}

// add adds all the lines or none. The first ones of a page are always taken.
func (p *rowPager) add(lines []string) bool {
	if size(lines) > p.room && len(p.page.Lines) > 0 {
		return false
	}
	p.room -= size(lines)
	p.page.Lines = append(p.page.Lines, lines...)
	return true
}

func (p *rowPager) note(text string) {
	if !slices.Contains(p.page.Notes, text) {
		p.page.Notes = append(p.page.Notes, text)
	}
}

func (p *rowPager) stop(sheet grid.Sheet, row int) {
	p.page.NextEntry, p.page.NextOffset = core.Clip(sheet.Name, 200), row
	p.pkg.Fail(errPageFull)
}

func size(lines []string) (bytes int) {
	for _, line := range lines {
		bytes += len(line) + len("\n")
	}
	return bytes
}

// A sheetTitle is a sheet's name, and the remarks on it that there is room for.
type sheetTitle struct {
	kept    []string
	room    int
	leftOut int
}

func newSheetTitle(sheet grid.Sheet, room int) *sheetTitle {
	return &sheetTitle{kept: []string{"## " + displayName(sheet.Name)}, room: room}
}

func (t *sheetTitle) addRemark(text string) {
	if len(text) >= t.room {
		t.leftOut++
		return
	}
	t.room -= len(text) + len("\n")
	t.kept = append(t.kept, text)
}

// lines returns nothing for a nil title.
func (t *sheetTitle) lines() []string {
	if t == nil {
		return nil
	}
	if t.leftOut > 0 {
		return append(t.kept, fmt.Sprintf("[pictures, text boxes and other remarks left out: %d]", t.leftOut))
	}
	return t.kept
}

var cellEscapes = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>")

// rowLine writes a row's number and its cells from column A. It gives up once it has
// passed room bytes, since every cell may name the same long string.
func rowLine(row grid.Row, room int) string {
	var line strings.Builder
	line.WriteString(strconv.Itoa(row.Number))
	if row.Hidden {
		line.WriteString(" (hidden)")
	}
	next := 0
	for _, cell := range row.Cells {
		if blanks := cell.Column - next; blanks > maxBlankCells || blanks < 0 {
			line.WriteString("|[" + grid.ColumnName(cell.Column) + "] ")
		} else {
			line.WriteString(strings.Repeat("|", blanks+1))
		}
		next = cell.Column + 1
		line.WriteString(cellEscapes.Replace(cellText(cell)))
		if line.Len() > room {
			break
		}
	}
	return line.String()
}

func cellText(cell grid.Cell) string {
	text := cell.Text
	switch cell.Struck {
	case "":
	case cell.Text:
		text += " [struck out]"
	default:
		text += " [struck out: " + cell.Struck + "]"
	}
	if cell.MergedTo != "" {
		text += " [merged to " + cell.MergedTo + "]"
	}
	if text != "" && cell.Remark != "" {
		text += " "
	}
	return text + cell.Remark
}
