package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// maxAnswerBytes bounds an answer after decompression. Real ones are under 1 MiB.
const maxAnswerBytes = 4 << 20

// A Trouble is a reason for a search to fail.
type Trouble int

// The troubles.
const (
	Outage    Trouble = iota + 1 // no answer, or not a proper one
	Throttled                    // too many requests just now
	Quota                        // the plan is used up
	Refused                      // the key is wrong, or access is switched off
	BadQuery                     // the service is well, and rejects this query
)

// An Error is a failed search. Detail is the service's own text, which may
// repeat the key.
type Error struct {
	Trouble    Trouble
	Status     int
	Detail     string
	RetryAfter time.Duration

	body string // of a refusal, in lower case
}

// Search asks the service at base, which has no final slash.
func (k Kind) Search(ctx context.Context, client *http.Client, base, key string, q Query) (Answer, *Error) {
	if !k.fits(q.Text) {
		return Answer{}, &Error{Trouble: BadQuery, Detail: fmt.Sprintf("it takes at most %d words; keep only the key ones", k.MaxWords)}
	}
	if !k.SendsDomains(q) {
		q.Domains = nil // the caller also applies them to the results
	}
	answer, e := k.send(ctx, client, base, k.request(q, key))
	if e == nil || k.olderRequest == nil {
		return answer, e
	}
	if older, ok := k.olderRequest(q, key, e.Status, e.body); ok {
		return k.send(ctx, client, base, older)
	}
	return answer, e
}

func (k Kind) send(ctx context.Context, client *http.Client, base string, r request) (Answer, *Error) {
	req, err := r.build(ctx, base+k.Path)
	if err != nil {
		return Answer{}, &Error{Trouble: BadQuery, Detail: "the request could not be made"}
	}
	resp, err := client.Do(req)
	if err != nil {
		return Answer{}, exchangeError(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes+1))
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	switch {
	case resp.StatusCode != http.StatusOK && resp.StatusCode != k.alsoOK:
		return Answer{}, k.refusal(resp, body)
	case err != nil:
		return Answer{}, exchangeError(err)
	case len(body) > maxAnswerBytes:
		return Answer{}, &Error{Trouble: Outage, Detail: fmt.Sprintf("the answer is over %d MiB", maxAnswerBytes>>20)}
	}
	answer, ok := k.parse(body)
	switch {
	case ok:
		return answer, nil
	case resp.StatusCode != http.StatusOK:
		return Answer{}, k.refusal(resp, body)
	}
	return Answer{}, &Error{Trouble: Outage, Detail: cmp.Or(readFault(body).text(), "the answer is not a list of results; it may be a challenge page")}
}

func (r request) build(ctx context.Context, endpoint string) (*http.Request, error) {
	method, header := http.MethodGet, http.Header{"Accept": {"application/json"}, "User-Agent": {"toolports"}}
	var body []byte
	if r.body != nil {
		method, header["Content-Type"] = http.MethodPost, []string{"application/json"}
		body, _ = json.Marshal(r.body) // the bodies hold only strings and numbers
	} else {
		maps.DeleteFunc(r.params, func(_ string, values []string) bool { return values[0] == "" })
		endpoint += "?" + r.params.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, method, endpoint, bytes.NewReader(body))
	if err == nil {
		maps.Copy(header, r.header)
		req.Header = header
	}
	return req, err
}

// exchangeError describes a failed exchange without the URL or any address.
func exchangeError(err error) *Error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &Error{Trouble: Outage, Detail: "it did not answer in time"}
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return &Error{Trouble: Outage, Detail: "its host could not be looked up"}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return &Error{Trouble: Outage, Detail: fmt.Sprint("the connection failed: ", err)}
}

func (k Kind) refusal(resp *http.Response, body []byte) *Error {
	f := readFault(body)
	e := &Error{Status: resp.StatusCode, Detail: f.text(), RetryAfter: cmp.Or(retryAfter(resp.Header), f.wait())}
	e.body = strings.ToLower(string(body))
	if k.trouble != nil {
		e.Trouble = k.trouble(resp.StatusCode, e.body)
	}
	e.Trouble = cmp.Or(e.Trouble, map[int]Trouble{
		http.StatusBadRequest: BadQuery, http.StatusRequestURITooLong: BadQuery, http.StatusUnprocessableEntity: BadQuery,
		http.StatusUnauthorized: Refused, http.StatusForbidden: Refused,
		http.StatusPaymentRequired: Quota, http.StatusTooManyRequests: Throttled,
	}[resp.StatusCode], Outage)
	if e.Trouble == Throttled || e.Trouble == Quota {
		e.RetryAfter = cmp.Or(e.RetryAfter, windowReset(resp.Header))
	}
	if e.Trouble == Refused {
		e.Detail = cmp.Or(e.Detail, k.refusalHints[resp.StatusCode])
	}
	return e
}

// A fault is an error's body, in the shapes of all the services: the message is
// a string, or nested in objects under these names.
type fault struct {
	message string
	parts   struct {
		Error, Detail, Message *fault
		Wait                   float64 `json:"retry_after_seconds"`
	}
}

func readFault(body []byte) *fault {
	const maxFaultBytes = 8 << 10
	f := new(fault)
	if len(body) <= maxFaultBytes {
		_ = json.Unmarshal(body, f) // a page of HTML has no message
	}
	return f
}

func (f *fault) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &f.message) != nil {
		_ = json.Unmarshal(data, &f.parts) // any other shape has no message
	}
	return nil
}

func (f *fault) text() string {
	if f == nil {
		return ""
	}
	return cmp.Or(f.message, f.parts.Error.text(), f.parts.Detail.text(), f.parts.Message.text())
}

func (f *fault) wait() time.Duration {
	if f == nil {
		return 0
	}
	return cmp.Or(seconds(f.parts.Wait), f.parts.Error.wait())
}

// seconds bounds a service's wait, so that one wrong header is not obeyed for good.
func seconds(n float64) time.Duration {
	const day = 24 * 60 * 60
	if !(n > 0) {
		return 0
	}
	return time.Duration(min(n, day) * float64(time.Second))
}

func retryAfter(h http.Header) time.Duration {
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return seconds(time.Until(at).Seconds())
	}
	n, _ := strconv.ParseFloat(h.Get("Retry-After"), 64) // zero if absent
	return seconds(n)
}

// windowReset reads X-RateLimit headers, which list one value for each window,
// and returns the wait for those that are used up.
func windowReset(h http.Header) (wait time.Duration) {
	field := func(name string, i int) string {
		if values := strings.Split(h.Get("X-Ratelimit-"+name), ","); i < len(values) {
			return strings.TrimSpace(values[i])
		}
		return ""
	}
	for i := 0; i < 4 && field("Remaining", i) != ""; i++ {
		reset, _ := strconv.ParseFloat(field("Reset", i), 64) // zero if absent
		if reset > 1e9 {
			reset -= float64(time.Now().Unix()) // it is a time, not a span
		}
		if field("Remaining", i) == "0" && field("Limit", i) != "0" {
			wait = max(wait, seconds(reset))
		}
	}
	return wait
}
