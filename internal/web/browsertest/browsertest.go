// Package browsertest drives a real Chromium in tests.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"pinpoint/internal/testenv"
)

// A Browser is one tab. A step that fails ends the test.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// New starts the Chromium or Chrome on PATH, which stops with the test.
func New(t testing.TB) *Browser {
	t.Helper()
	var path string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
		}
	}
	if path == "" {
		testenv.Missing(t, "chromium on PATH")
	}
	ctx, timeout := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stop(); timeout() })
	b := &Browser{t, ctx}
	b.Screen(1280, 860, "light")
	return b
}

// Do runs steps.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.check(chromedp.Do(b.ctx, steps...))
}

func (b *Browser) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// Screen sets the size of the window and its colour scheme, light or dark.
func (b *Browser) Screen(width, height int64, scheme string) {
	b.t.Helper()
	b.Do(chromedp.EmulateViewport(width, height))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	b.check(err)
}

// Open loads a page.
func (b *Browser) Open(url string) { b.t.Helper(); b.Do(chromedp.Navigate(url)) }

// Type presses keys: "\t" is Tab.
func (b *Browser) Type(keys string) { b.t.Helper(); b.Do(chromedp.KeyEvent(keys)) }

// Enter presses keys and then Enter, and waits for the page that this loads.
func (b *Browser) Enter(keys string) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.KeyEvent(keys+"\r"))
	b.check(err)
}

// Focus moves the focus to the first element that a CSS selector matches.
func (b *Browser) Focus(selector string) {
	b.t.Helper()
	b.Eval("document.querySelector(`" + selector + "`).focus()")
}

// Eval returns the value of JavaScript, as text.
func (b *Browser) Eval(script string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	b.check(err)
	return value
}

// See checks that the first element that a CSS selector matches shows each text.
func (b *Browser) See(selector string, texts ...string) {
	b.t.Helper()
	got := strings.Join(strings.Fields(b.Eval("document.querySelector(`"+selector+"`)?.innerText ?? 'not there: ' + location")), " ")
	for _, text := range texts {
		if !strings.Contains(got, text) {
			b.t.Fatalf("%s does not show %q: %s", selector, text, got)
		}
	}
}

// Screenshot saves the window as a PNG file.
func (b *Browser) Screenshot(path string) {
	b.t.Helper()
	png, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	b.check(err)
	b.check(os.WriteFile(path, png, 0o600))
}
