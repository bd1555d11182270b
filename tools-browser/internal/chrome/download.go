package chrome

import (
	"context"
	"slices"
	"time"

	"example.com/toolports.git/core"
	"example.com/toolports.git/tools-browser/internal/cdp"
)

// MaxDownloads is how many one step may start, and how many may wait to be taken.
const MaxDownloads = 10

// A Download is a file in [Config.DownloadDir].
type Download struct {
	// File is its name there, and Name the one that the page gave it.
	File, Name string
	finished   bool
}

// WantDownloads says whether those that begin from now on were asked for. The others
// are refused, so that no page can put a file in the workspace just by being read.
func (b *Browser) WantDownloads(wanted bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if wanted && b.config.DownloadDir != "" {
		b.admitDownloads(MaxDownloads)
	} else {
		b.admitDownloads(0)
	}
}

// admitDownloads has the browser refuse the rest itself, so that they cannot fill the disk.
func (b *Browser) admitDownloads(count int) {
	if (count == 0) != (b.wantsDownloads == 0) {
		b.conn.Send("", "Browser.setDownloadBehavior", b.downloadBehavior(count > 0))
	}
	b.wantsDownloads = count
}

func (b *Browser) downloadBehavior(allowed bool) cdp.Params {
	params := cdp.Params{"behavior": "deny", "browserContextId": b.context, "eventsEnabled": true}
	if allowed {
		params["behavior"], params["downloadPath"] = "allowAndName", b.config.DownloadDir
	}
	return params
}

func (b *Browser) beginDownload(e cdp.Event) {
	p := decode[struct{ GUID, SuggestedFilename string }](e)
	d := &Download{File: p.GUID, Name: core.Clip(p.SuggestedFilename, 200)}
	switch {
	case b.config.DownloadDir == "":
		b.news.add("The download of %q was refused, since writing is not granted (--write).", d.Name)
	case b.wantsDownloads == 0 || len(b.downloads) >= MaxDownloads:
		b.cancelDownload(d, "no step asked for it, or there are too many")
	default:
		b.admitDownloads(b.wantsDownloads - 1)
		b.downloads = append(b.downloads, d)
	}
}

func (b *Browser) cancelDownload(d *Download, why string) {
	b.conn.Send("", "Browser.cancelDownload", cdp.Params{"guid": d.File, "browserContextId": b.context})
	b.downloads = slices.DeleteFunc(b.downloads, func(other *Download) bool { return other == d })
	b.news.add("The download of %q was stopped: %s.", d.Name, why)
}

func (b *Browser) followDownload(e cdp.Event) {
	p := decode[struct {
		GUID, State               string
		TotalBytes, ReceivedBytes float64
	}](e)
	i := slices.IndexFunc(b.downloads, func(d *Download) bool { return d.File == p.GUID })
	switch {
	case i < 0:
	case max(p.TotalBytes, p.ReceivedBytes) > float64(b.config.MaxDownloadBytes):
		b.cancelDownload(b.downloads[i], "it is over the limit on size")
	case p.State == "canceled":
		b.cancelDownload(b.downloads[i], "the connection failed")
	case p.State == "completed":
		b.downloads[i].finished = true
	}
}

// AwaitDownload waits for at most limit until there is a download, finished or not.
func (b *Browser) AwaitDownload(ctx context.Context, limit time.Duration) bool {
	return b.await(ctx, limit, func() bool { return len(b.downloads) > 0 })
}

// TakeDownloads waits for at most limit for those in progress, and returns the finished ones.
func (b *Browser) TakeDownloads(ctx context.Context, limit time.Duration) (finished []*Download) {
	unfinished := func(d *Download) bool { return !d.finished }
	b.await(ctx, limit, func() bool { return !slices.ContainsFunc(b.downloads, unfinished) })
	b.mu.Lock()
	defer b.mu.Unlock()
	finished = slices.DeleteFunc(slices.Clone(b.downloads), unfinished)
	b.downloads = slices.DeleteFunc(b.downloads, func(d *Download) bool { return d.finished })
	return finished
}
