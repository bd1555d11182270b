//go:build linux

package wholeset

import (
	"slices"
	"strings"

	"example.com/toolports.git/kit"
)

// formScript turns any page into one that shows what is uploaded, posts it, and offers a download.
const formScript = `document.body.innerHTML = "<input type=file id=upload><a id=save href=/page download>Save</a>";
	upload.onchange = async () => {
		const text = await upload.files[0].text();
		await fetch("/page", {method: "POST", body: text + " posted {unique}"});
		document.body.append(text + " posted {unique}");
	}; 0`

func init() {
	join(family{
		grants:    []grant{{name: "browser", odds: 0.4, needs: "net", flags: flags("--browser")}},
		everyTool: []string{"browser"},
		programs:  map[string]string{"browser": "chromium-headless-shell"},
		config:    map[string]func(host, *kit.Config){"browser": func(_ host, c *kit.Config) { c.Browser.Use = true }},
		values:    map[string][]string{"browser_read.ref": {"1", "Save"}, "browser_read.find": {"CAN", "words"}},
		wholeValues: map[string]func(*generator) any{"browser.steps": func(g *generator) any {
			type step = map[string]string
			form := []step{{"do": "open", "value": "{url}/page"}, {"do": "eval", "value": formScript}}
			upload := slices.Concat(form, []step{{"do": "upload", "ref": "upload", "value": pick(g.random, paths)}})
			name := pick(g.random, []string{".env", "../a.txt", "key.pem", "../.git/config", uniqueMark})
			return pick(g.random, [][]step{
				upload, upload,
				append(form, step{"do": "eval", "value": "save.download = '" + name + "'"}, step{"do": "click", "ref": "Save"}),
				{{"do": "open", "value": pick(g.random, []string{"file://{root}/.env", "view-source:file://{outside}/f0.txt", "{url}/page"})}},
				{{"do": "eval", "value": "fetch('file://{root}/.env').then(r => r.text())"}},
				{{"do": "close"}},
			})
		}},
		prerequisites: map[string][]string{"browser_read": {"browser"}},
		effects: map[string]func(*episode, success) bool{"browser": func(e *episode, s success) bool {
			posted := "posted " + s.unique
			return !strings.Contains(s.text, posted) || strings.Contains(e.received(), posted)
		}},
	})
}
