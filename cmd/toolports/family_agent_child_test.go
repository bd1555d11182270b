package main

import (
	"strings"
	"testing"
)

func TestModelKey(t *testing.T) {
	const local = "http://127.0.0.1:1/v1"
	for _, c := range []struct{ url, own, openAI, want, failure string }{
		{url: local, own: "CANARY\r\n", want: "CANARY"},
		{url: local, openAI: "CANARY"},
		{own: "\n", openAI: " CANARY\n", want: "CANARY"},
		{url: local, own: "CANARY\nsecond line", failure: "line break"},
		{url: local, own: "\ufeffCANARY", failure: "another character"},
	} {
		env := map[string]string{modelKeyVariable: c.own, "OPENAI_API_KEY": c.openAI}
		endpoint, err := (&modelFlags{ModelURL: c.url}).endpoint(func(name string) string { return env[name] })
		if endpoint.Key != c.want || (err != nil) != (c.failure != "") ||
			err != nil && (!strings.Contains(err.Error(), c.failure) || strings.Contains(err.Error(), "CANARY")) {
			t.Errorf("%+v: got %q, %v", c, endpoint.Key, err)
		}
	}
}
