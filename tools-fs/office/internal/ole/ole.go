// Package ole names the streams of a compound file: the container of Office's old
// binary formats, and of its encrypted new ones.
package ole

import (
	"encoding/binary"
	"io"
	"strings"
)

// Magic is how a compound file starts.
const Magic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

const (
	headerBytes = 512
	entryBytes  = 128
	// headerTables is how many sectors of the allocation table the header lists.
	headerTables = 109
	// maxSteps bounds each chain and the tree, any of which may loop.
	maxSteps = 4096
	// Numbers from noSector on are markers, such as the end of a chain.
	noSector = 0xfffffffa
)

type file struct {
	content     io.ReaderAt
	sectorBytes int64
}

// Streams returns the names at the top of the file, as far as they can be read.
// Those of embedded documents lie deeper, and are left out.
func Streams(content io.ReaderAt) []string {
	f := file{content: content}
	shift := f.number(28) >> 16
	if shift != 9 && shift != 12 {
		return nil
	}
	f.sectorBytes = 1 << shift
	var directory []uint32
	for sector := f.number(48); sector < noSector && len(directory) < maxSteps; sector = f.after(sector) {
		directory = append(directory, sector)
	}
	entryAt := func(id uint32) (offset int64, ok bool) {
		place := int64(id) * entryBytes
		if place/f.sectorBytes >= int64(len(directory)) {
			return 0, false
		}
		return f.start(directory[place/f.sectorBytes]) + place%f.sectorBytes, true
	}
	root, ok := entryAt(0)
	if !ok {
		return nil
	}
	const leftSibling, rightSibling, child = 68, 72, 76
	var names []string
	for waiting := []uint32{f.number(root + child)}; len(waiting) > 0 && len(names) < maxSteps; waiting = waiting[1:] {
		if entry, ok := entryAt(waiting[0]); ok {
			names = append(names, f.name(entry))
			waiting = append(waiting, f.number(entry+leftSibling), f.number(entry+rightSibling))
		}
	}
	return names
}

func (f file) start(sector uint32) int64 { return (int64(sector) + 1) * f.sectorBytes }

// number reads four bytes, and gives a marker if they are not there.
func (f file) number(offset int64) uint32 {
	var raw [4]byte
	if n, _ := f.content.ReadAt(raw[:], offset); n < len(raw) {
		return noSector
	}
	return binary.LittleEndian.Uint32(raw[:])
}

// after looks up the next sector of a chain in the allocation table.
func (f file) after(sector uint32) uint32 {
	perSector := f.sectorBytes / 4
	table := int64(sector) / perSector
	list := int64(headerBytes - 4*headerTables)
	if table >= headerTables { // the list goes on in sectors, each of which ends with the next one's number
		table -= headerTables
		list = f.start(f.number(68))
		const maxLists = 256 // enough for 2 GB
		if table/(perSector-1) > maxLists {
			return noSector
		}
		for ; table >= perSector-1; table -= perSector - 1 {
			list = f.start(f.number(list + f.sectorBytes - 4))
		}
	}
	return f.number(f.start(f.number(list+4*table)) + int64(sector)%perSector*4)
}

func (f file) name(entry int64) string {
	var raw [64]byte
	_, _ = f.content.ReadAt(raw[:], entry) // what is missing stays zero, and ends the name
	var name strings.Builder
	for rest := raw[:]; len(rest) > 0 && rest[0]|rest[1] != 0; rest = rest[2:] {
		name.WriteRune(rune(binary.LittleEndian.Uint16(rest)))
	}
	return name.String()
}
