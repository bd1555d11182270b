package markdown

import "strconv"

// Slide starts a slide.
func (w *Writer) Slide(number int, hidden bool) {
	state := ""
	if hidden {
		state = " (hidden)"
	}
	w.Paragraph("", "--- slide "+strconv.Itoa(number)+state+" ---")
}

// SlideItem is [Writer.Item] for a slide, whose first level goes without bullets.
func (w *Writer) SlideItem(level int, label, text string) {
	if label != Bullet {
		w.Item(level, label, text)
		return
	}
	if level == 0 {
		label = ""
	}
	w.Item(level-1, label, text)
}

// SpeakerNotes writes what write does under a heading, or nothing if that is empty.
func (w *Writer) SpeakerNotes(write func()) {
	emit := w.emit
	w.emit = func(block string) {
		w.emit = emit
		emit("Notes:")
		emit(block)
	}
	write()
	w.emit = emit
}
