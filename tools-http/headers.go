package httptools

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"example.com/toolports.git/core"
)

// maxHeaderBytes bounds the headers of one request, at what large servers accept.
const maxHeaderBytes = 32 << 10

// Headers are request headers, each as "Name: value".
type Headers []string

var errHeaders = errors.New(`the argument "headers" must be a list such as ["Accept: text/plain"]`)

// UnmarshalJSON accepts a list of lines, and what models send in its place: an
// object, a list of {name, value} objects, or any of these in a string.
func (h *Headers) UnmarshalJSON(data []byte) error {
	*h = nil
	return h.add(data)
}

func (h *Headers) add(data []byte) error {
	var (
		text   string
		list   []json.RawMessage
		object map[string]json.RawMessage
	)
	switch {
	case json.Unmarshal(data, &text) == nil:
		text = strings.TrimSpace(text)
		if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
			return h.add([]byte(text))
		}
		if text != "" {
			*h = append(*h, text)
		}
	case len(data) > 4*maxHeaderBytes:
		return errors.New("the headers are too long")
	case json.Unmarshal(data, &list) == nil:
		for _, item := range list {
			if err := h.add(item); err != nil {
				return err
			}
		}
	case json.Unmarshal(data, &object) == nil:
		return h.addObject(object)
	default:
		return errHeaders
	}
	return nil
}

func (h *Headers) addObject(object map[string]json.RawMessage) error {
	for _, key := range []string{"name", "key"} {
		var name string
		if value := object["value"]; len(object) == 2 && value != nil && json.Unmarshal(object[key], &name) == nil {
			object = map[string]json.RawMessage{name: value}
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		value := string(object[name])
		if value == "null" {
			continue
		}
		if json.Unmarshal(object[name], &value) != nil && strings.ContainsAny(value, "{[") || strings.Contains(name, ":") {
			return errHeaders
		}
		*h = append(*h, name+": "+value)
	}
	return nil
}

func (h Headers) parse() (http.Header, error) {
	header, size := http.Header{}, 0
	for _, line := range h {
		name, value, ok := strings.Cut(line, ":")
		name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
		size += len(line)
		switch {
		case size > maxHeaderBytes:
			return nil, core.Errorf(core.ErrTooLarge, "the headers are over %d bytes", maxHeaderBytes)
		case !ok || !httpguts.ValidHeaderFieldName(name):
			return nil, core.Errorf(core.ErrInvalidInput, `each header must have the form "Name: value"`)
		case !httpguts.ValidHeaderFieldValue(value):
			return nil, core.Errorf(core.ErrInvalidInput, "the header %s holds a line break or control character", core.Clip(name, 80))
		case reservedHeader(name):
			return nil, core.Errorf(core.ErrDenied, "the header %s cannot be set; leave it out", core.Clip(name, 80))
		case name != "Accept-Encoding": // the model only ever sees decoded text
			header.Add(name, value)
		}
	}
	return header, nil
}

// reservedHeader reports whether a header steers the connection or a proxy, or
// overrides the method or URL that was checked.
func reservedHeader(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-") // CGI servers take one for the other
	switch name {
	case "host", "connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "http2-settings", "content-length", "expect",
		"proxy", "forwarded", "via", "x-real-ip", "x-host", "x-original-url", "x-rewrite-url",
		"x-http-method", "x-http-method-override", "x-method-override":
		return true
	}
	return strings.HasPrefix(name, "proxy-") || strings.HasPrefix(name, "x-forwarded-")
}

// portableHeader reports whether a header may follow a redirect to another origin.
func portableHeader(name string) bool {
	return slices.Contains([]string{"Accept", "Accept-Encoding", "Accept-Language", "Range", "User-Agent"}, name)
}
