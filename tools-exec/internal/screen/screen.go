// Package screen keeps what a terminal would show. Its input is a hostile
// program's, so it bounds the work that any sequence can ask for.
package screen

import (
	"io"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// A Screen is an emulated terminal. It is safe for concurrent use.
type Screen struct {
	mu       sync.Mutex
	emulator *vt.Emulator // nil once closed
	last     View
}

// A View is a screen at one moment.
type View struct {
	// Text has a line for each row, without the blank ones at the end.
	Text string
	// Row and Column are where the cursor is, from 1.
	Row, Column int
}

// New returns an empty screen. What a terminal answers to a program's questions, such
// as where its cursor is, goes to answer, which must not wait.
func New(rows, columns int, answer func(string)) *Screen {
	emulator := vt.NewEmulator(columns, rows)
	emulator.SetScrollbackSize(1)
	// The emulator loops as often as these say. The handler that was added last comes first.
	for _, command := range "@ILMPSTXZb" {
		emulator.RegisterCsiHandler(int(command), func(parameters ansi.Params) bool {
			if count, _, _ := parameters.Param(0, 1); count > max(rows, columns) {
				parameters[0] = ansi.Param(max(rows, columns))
			}
			return false
		})
	}
	go func() { // the emulator waits until its answer is read
		buffer := make([]byte, 256)
		for {
			n, err := emulator.Read(buffer)
			if err != nil {
				return
			}
			answer(string(buffer[:n]))
		}
	}()
	return &Screen{emulator: emulator}
}

// Write never fails.
func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.emulator != nil {
		feed(s.emulator, p)
	}
	return len(p), nil
}

// feed loses the rest of p if a sequence crashes the emulator, which must not end the host.
func feed(emulator io.Writer, p []byte) {
	defer func() { _ = recover() }()
	_, _ = emulator.Write(p) // it fails only once it is closed
}

// View returns the screen as it is now, or was when it was closed.
func (s *Screen) View() View {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.view()
}

func (s *Screen) view() View {
	if s.emulator == nil {
		return s.last
	}
	cursor := s.emulator.CursorPosition()
	return View{Text: strings.TrimRight(s.emulator.String(), "\n"), Row: cursor.Y + 1, Column: cursor.X + 1}
}

// Close frees the emulator, and keeps its last view. It must be called once.
func (s *Screen) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = s.view()
	s.emulator.Close()
	s.emulator = nil
}
