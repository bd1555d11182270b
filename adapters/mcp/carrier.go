package mcptools

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"io"
	"net/http"
	"slices"
	"sync"

	"example.com/toolports.git/core"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A carrier holds what one of our transports keeps for a tool call, such as its memory
// and its images, from reading the request until the answer is written.
type carrier struct {
	key string
	// ctx holds the request's memory, and ends with the request.
	ctx     context.Context
	cancel  context.CancelFunc
	release func()

	mu     sync.Mutex
	images []image
	kept   []func() // these give back the memory of the answer
	closed bool
}

// An image is a part of the answer that the transport encodes as it writes. The
// SDK would hold some eight copies, so it is given only a short stand-in.
type image struct {
	standIn []byte // in base64, as it appears in the answer
	data    []byte
}

// carriers lets a call find its carrier. The SDK shows a handler nothing of its
// transport but a header.
var carriers sync.Map

const carrierHeader = "Toolports-Request"

func newCarrier(ctx context.Context, budget *core.Budget) *carrier {
	c := &carrier{key: rand.Text()}
	ctx, c.cancel = context.WithCancel(ctx)
	c.ctx, c.release = budget.Hold(ctx)
	carriers.Store(c.key, c)
	return c
}

func (c *carrier) close() {
	carriers.Delete(c.key)
	c.cancel()
	c.release()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, release := range c.kept {
		release()
	}
	c.kept, c.images, c.closed = nil, nil, true
}

// keep calls release once the answer has been written, or never will be.
func (c *carrier) keep(release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		release()
		return
	}
	c.kept = append(c.kept, release)
}

// mark puts the carrier's key in a request's header, by which carrierOf finds it.
func (c *carrier) mark(header http.Header) { header.Set(carrierHeader, c.key) }

// carrierOf returns a request's carrier. That is nil if the transport is not ours, or
// if the request has already ended, which it also reports.
func carrierOf(req *mcp.CallToolRequest) (c *carrier, ended bool) {
	if req.Extra == nil || req.Extra.Header.Get(carrierHeader) == "" {
		return nil, false
	}
	found, _ := carriers.Load(req.Extra.Header.Get(carrierHeader))
	c, _ = found.(*carrier)
	return c, c == nil
}

// withMemory returns ctx with the carrier's hold on memory, so that the budget counts a
// call and its request as one.
func (c *carrier) withMemory(ctx context.Context) context.Context {
	return withValuesOf{Context: ctx, values: c.ctx}
}

// withValuesOf is a context that takes the values that it lacks from another.
type withValuesOf struct {
	context.Context
	values context.Context
}

func (c withValuesOf) Value(key any) any {
	if value := c.Context.Value(key); value != nil {
		return value
	}
	return c.values.Value(key)
}

// takeImages replaces the data of each of the result's images with a stand-in.
func (c *carrier) takeImages(res *mcp.CallToolResult) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, content := range res.Content {
		if picture, ok := content.(*mcp.ImageContent); ok {
			standIn := []byte(rand.Text()) // so that no text can pass for it
			c.images = append(c.images, image{standIn: base64.StdEncoding.AppendEncode(nil, standIn), data: picture.Data})
			picture.Data = standIn
		}
	}
}

// write sends a message, with the images in the places of their stand-ins.
func (c *carrier) write(out io.Writer, message []byte) error {
	c.mu.Lock()
	images := c.images
	c.mu.Unlock()
	for _, picture := range images {
		before, after, found := bytes.Cut(message, picture.standIn)
		if !found {
			continue
		}
		if _, err := out.Write(before); err != nil {
			return err
		}
		if err := writeBase64(out, picture.data); err != nil {
			return err
		}
		message = after
	}
	_, err := out.Write(message)
	return err
}

func writeBase64(out io.Writer, data []byte) error {
	const pieceBytes = 48 << 10 // a multiple of three, so that only the last is padded
	var encoded []byte
	for piece := range slices.Chunk(data, pieceBytes) {
		encoded = base64.StdEncoding.AppendEncode(encoded[:0], piece)
		if _, err := out.Write(encoded); err != nil {
			return err
		}
	}
	return nil
}
