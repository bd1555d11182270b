package npmrc

import (
	"slices"
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeffignore-scripts = true\r\n\r\nomit[]=dev\r\n//r.test/:_authToken=${TOKEN}": "",
		"ignore-scripts\nregistry=\"https://r.test/npm/\"\nsome-new-switch=false\n":      "",

		"ignore-scripts=true\r//r.test/:_authToken=canary":                         "ignore-scripts=true\n",
		"ignore-scripts=true ; canary\n# canary\ncanary0123456789abcdef\n":         "ignore-scripts=true\n",
		"_password=1234\notp=123456\nkey=\"canary\"\nnew-setting=canary\ntag=next": "tag=next\n",
		"@a:registry=https://me:canary@r.test/x/?k=canary":                         "@a:registry=https://r.test/x/\n",
		"registry=https://r.test/canary0123456789abc/me/":                          "registry=https://r.test/withheld/me/\n",
		"registry=me:canary@r.test":                                                "registry=https://withheld.invalid/\n",
		"tag=a\n[section]\ntag=canary":                                             "tag=a\n",
	} {
		if want == "" {
			want = text
		}
		got, withheld := Redact(text)
		if got != want || strings.Contains(strings.Join(withheld, " "), "canary") {
			t.Errorf("%q gave %q without %q", text, got, withheld)
		}
	}
}

func TestHasCredential(t *testing.T) {
	for text, want := range map[string]bool{
		"# ask for a token\nalways-auth=true\n_authToken=${T}\nodd=1\nregistry=https://r.test/": false,
		"; //r.test/:_authToken=abc": true, "proxy=http://a:b@p.test": true, "my_secret=abc": true,
	} {
		if HasCredential(text) != want {
			t.Errorf("%q should give %t", text, want)
		}
	}
}

func TestVariables(t *testing.T) {
	got := Variables("tag=a\nomit[]=dev\ntag='b'\nomit[]=peer\n")
	if want := []string{"npm_config_tag=b", "npm_config_omit=dev\n\npeer"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("tag=a", "\n")
	f.Add("[x]", " ; y")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "cAnAry"
		kept, withheld := Redact(before + "\n//r.test/:_authToken=" + secret + after)
		if !strings.Contains(before+after, secret) && strings.Contains(kept+strings.Join(withheld, ""), secret) {
			t.Errorf("kept %q, without %q", kept, withheld)
		}
	})
}
