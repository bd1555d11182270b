//go:build unix

package browsertools

import (
	"net/http"
	"os"
	"testing"
	"time"

	"example.com/toolports.git/core"
)

func TestAHungPageCostsOneCall(t *testing.T) {
	s := newSite(t, brief)
	s.show(`<script>document.cookie = "user=ada"</script><button onclick="window.open('/page1')">Again</button><button onclick="for (;;);">Hang</button>`)
	s.fails(core.ErrTimeout, click("Again"), click("Hang")).has("its tab was closed")
	s.do(open("localhost/page1"), step("eval", "document.cookie")).has("user=ada")
}

func TestAPageThatHangsAsItLoads(t *testing.T) {
	s := newSite(t, brief)
	s.page("/hang", `<script>for (;;);</script>`)
	s.fails(core.ErrTimeout, open("localhost/hang")).has("its tab was closed")
	s.show("well").has("well")
}

func TestAServerThatNeverAnswers(t *testing.T) {
	s := newSite(t, brief)
	s.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.show(`<a href=/never>Go</a>`)
	s.fails(core.ErrTimeout, click("Go")).has("the server did not answer")
	s.read(ReadArgs{}).has("link Go")
}

func TestACrashCostsOneCall(t *testing.T) {
	s := newSite(t, Options{})
	s.show("first")
	session := s.browser.sessions[""]
	_, _ = session.tab.Open(t.Context(), "chrome://crash")
	for session.tab.Err() == nil && t.Context().Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	s.show("second").has("Tab 1 crashed", "second")

	session.running.Close()
	s.show("third").has("The browser had ended", "third")
}

func TestEachConversationHasItsOwnBrowser(t *testing.T) {
	s := newSite(t, Options{MaxBrowsers: 2})
	s.page("/", "page")
	as := func(conversation string) *site {
		s.conversation = conversation
		return s
	}
	as("a").do(open("localhost"), step("eval", "document.cookie = 'user=a'"))
	as("b").call("browser_read", ReadArgs{}, core.ErrNotFound)
	as("b").do(open("localhost"), step("eval", "document.cookie + '.'")).has("value: .")
	as("a").do(step("eval", "document.cookie")).has("value: user=a")

	as("c").do(open("localhost"))
	as("b").call("browser_read", ReadArgs{}, core.ErrNotFound).has("to make room")

	running := s.browser.sessions["a"].running
	s.set.Forget("a")
	if _, err := os.Stat(running.sandbox.TempDir()); err == nil || !running.Ended() {
		t.Error("the browser outlives its conversation")
	}
	running = s.browser.sessions["c"].running
	must(t, s.browser.Close())
	as("c").fails(core.ErrUnavailable, open("localhost"))
	if !running.Ended() {
		t.Error("the browser outlives Close")
	}
}
