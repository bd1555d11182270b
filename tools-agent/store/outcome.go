package store

import (
	"encoding/json"
	"errors"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-agent/internal/records"
)

// An outcome is what a finished call returned.
type outcome struct {
	Digest       string          `json:"digest"`
	Text         string          `json:"text"`
	Images       []core.Image    `json:"images,omitempty"`
	Data         json.RawMessage `json:"data,omitempty"`
	Code         core.Code       `json:"code,omitempty"`
	Message      string          `json:"message,omitempty"`
	RetryAfterMS int64           `json:"retry_after_ms,omitempty"`
}

const outcomes records.Kind[outcome] = "outcome"

// maxData bounds the part of a result that no output limit covers.
const maxData = 4 << 20

func outcomeOf(digest string, res core.Result, err error) outcome {
	out := outcome{Digest: digest, Text: res.Text, Images: res.Images, Code: core.CodeOf(err)}
	if data, err := json.Marshal(res.Data); res.Data != nil && err == nil && len(data) <= maxData {
		out.Data = data
	}
	if e, ok := errors.AsType[*core.Error](err); ok {
		out.Message, out.RetryAfterMS = e.Message, e.RetryAfter.Milliseconds()
	} else if err != nil {
		out.Message = err.Error()
	}
	return out
}

func (o *outcome) replay() (core.Result, error) {
	res := core.Result{Text: o.Text, Images: o.Images}
	if o.Data != nil {
		res.Data = o.Data
	}
	if o.Code == "" {
		return res, nil
	}
	return res, &core.Error{Code: o.Code, Message: o.Message, RetryAfter: time.Duration(o.RetryAfterMS) * time.Millisecond}
}
