package picture

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/image/tiff"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-fs/internal/confine"
)

// The tags and values of TIFF 6.0.
const (
	tagSubfileType  = 254
	tagCompression  = 259
	tagOrientation  = 274
	tagRowsPerStrip = 278
	tagTileWidth    = 322
	tagTileLength   = 323

	typeByte  = 1
	typeShort = 3
	typeLong  = 4

	reducedImage = 1 // a bit of the subfile type
	uncompressed = 1
	faxGroup3    = 3
	faxGroup4    = 4

	entryBytes = 12
)

// maxPages ends a chain of directories that is a loop.
const maxPages = 10_000

// A directory is the list of tags of one image in a TIFF file. The zero value has none.
type directory struct {
	file    []byte
	order   binary.ByteOrder
	offset  uint32
	entries []byte
}

func firstDirectory(file []byte) directory {
	switch {
	case len(file) < 8:
	case string(file[:2]) == "II":
		return directoryAt(file, binary.LittleEndian, file[4:])
	case string(file[:2]) == "MM":
		return directoryAt(file, binary.BigEndian, file[4:])
	}
	return directory{}
}

// directoryAt follows the offset that pointer starts with.
func directoryAt(file []byte, order binary.ByteOrder, pointer []byte) directory {
	if len(pointer) < 4 {
		return directory{}
	}
	offset := order.Uint32(pointer)
	if offset == 0 || int64(offset)+2 > int64(len(file)) {
		return directory{}
	}
	entries := file[offset+2:]
	count := min(int(order.Uint16(file[offset:])), len(entries)/entryBytes)
	return directory{file: file, order: order, offset: offset, entries: entries[:count*entryBytes]}
}

func (d directory) next() directory {
	return directoryAt(d.file, d.order, d.file[int(d.offset)+2+len(d.entries):])
}

// number returns the first value of a tag, or zero.
func (d directory) number(tag uint16) int64 {
	for entry := range slices.Chunk(d.entries, entryBytes) {
		if d.order.Uint16(entry) != tag {
			continue
		}
		kind, count, values := d.order.Uint16(entry[2:]), int64(d.order.Uint32(entry[4:])), entry[8:]
		width := map[uint16]int64{typeByte: 1, typeShort: 2, typeLong: 4}[kind]
		if width*count > 4 { // the entry holds only their offset
			values = d.file[min(int64(d.order.Uint32(values)), int64(len(d.file))):]
		}
		switch {
		case count == 0 || int64(len(values)) < width:
		case kind == typeByte:
			return int64(values[0])
		case kind == typeShort:
			return int64(d.order.Uint16(values))
		case kind == typeLong:
			return int64(d.order.Uint32(values))
		}
		return 0
	}
	return 0
}

func (d directory) orientation() orientation {
	if value := d.number(tagOrientation); 1 <= value && value <= 8 {
		return orientation(value)
	}
	return asStored
}

func openTIFF(raw []byte, selector string) (*source, error) {
	var pages []directory
	for d := firstDirectory(raw); d.file != nil && len(pages) < maxPages; d = d.next() {
		pages = append(pages, d)
	}
	if len(pages) == 0 {
		return nil, errDamaged
	}
	number, err := strconv.Atoi(cmp.Or(strings.TrimSpace(selector), "1"))
	if err != nil || number < 1 || number > len(pages) {
		return nil, core.Errorf(core.ErrInvalidInput, "pages must be one number from 1 to %d for this TIFF, not %s", len(pages), confine.Quote(selector))
	}
	page := pages[number-1]
	page.order.PutUint32(raw[4:], page.offset) // the decoder reads only the first
	page = firstDirectory(raw)                 // which that write may have changed, in a crafted file
	s, _, err := newSource(raw, tiff.DecodeConfig)
	if err != nil {
		return nil, err
	}
	s.orientation = page.orientation()
	s.decodeBytes += page.blockBytes(s)
	if len(pages) > 1 {
		s.notes = append(s.notes, fmt.Sprintf("page %d of %d; pages=N gives another", number, len(pages)))
	}
	if page.number(tagSubfileType)&reducedImage != 0 {
		s.notes = append(s.notes, "this is only a preview that the file holds, as a camera's raw file does")
	}
	return s, nil
}

// blockBytes is what the decoder needs besides the pixels: the index of the strips
// or tiles, and one of them unpacked.
func (d directory) blockBytes(s *source) int64 {
	const (
		indexBytes = 24
		// The decoder stops unpacking at 8 bytes a pixel, in a buffer that doubles.
		unpackedBytes = 3 * 8
	)
	width, height := int64(s.stored.X), int64(s.stored.Y)
	if tile := d.number(tagTileWidth); tile > 0 {
		width, height = tile, d.number(tagTileLength)
	} else if rows := d.number(tagRowsPerStrip); rows > 0 {
		height = min(height, rows)
	}
	block := max(min(width, maxSourceSide)*min(height, maxSourceSide), 1)
	index := indexBytes * (s.pixels()/block + 1)
	switch d.number(tagCompression) {
	case 0, uncompressed:
		return index + min(unpackedBytes*block, 2*int64(len(d.file)))
	case faxGroup3, faxGroup4:
		return index + block
	}
	return index + unpackedBytes*block
}
