// Package console_test drives the web console in headless Chromium.
package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

const (
	patience     = 2 * time.Minute // test machines are busy
	pollInterval = 20 * time.Millisecond
)

var browser context.Context

func TestMain(m *testing.M) {
	if err := runInBrowser(m); err != nil {
		fmt.Fprintln(os.Stderr, "cannot start Chromium, which .ci/install.d/console.sh installs:", err)
		os.Exit(1)
	}
}

func runInBrowser(m *testing.M) error {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-back-forward-cache", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	defer stop()
	browser, stop = chromedp.NewContext(allocator)
	defer stop()
	if err := chromedp.Do(browser); err != nil {
		return err
	}
	m.Run()
	return nil
}

// A tab is the console as one person sees it. Its test fails on any exception
// and on any breach of the content policy.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// idle holds the windows that tests have finished with, since a new one costs more than most tests do.
var idle = make(chan context.Context, 64)

func takeWindow(t *testing.T) context.Context {
	t.Helper()
	select {
	case window := <-idle:
		return window
	default:
	}
	window, _ := chromedp.NewContext(browser, chromedp.WithNewWindow(true)) // a hidden tab would not poll; it ends with the browser
	if err := chromedp.Do(window); err != nil {
		t.Fatal(err)
	}
	return window
}

// open shows a broker's console at an address such as "#/queues".
func open(t *testing.T, url, hash string) *tab {
	t.Helper()
	window := takeWindow(t)
	ctx, cancel := context.WithCancel(window)
	p := &tab{t, ctx}
	complaints, watched := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(watched)
		for complaint, err := range complaints {
			if err != nil {
				return
			}
			// The browser also logs every refusal by the broker.
			if !strings.HasPrefix(complaint.Text, "Failed to load resource") && complaint.Type != "debug" {
				t.Errorf("the browser complains: %s", complaint.Text)
			}
		}
	}()
	t.Cleanup(func() {
		defer func() { cancel(); <-watched }()
		p.await("(sessionStorage.clear(), true)") // a later broker may get this port
		p.do(chromedp.Navigate("about:blank"))
		idle <- window
	})
	p.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(url+"/console"+hash))
	p.await(`(window.notices = [], new MutationObserver((changes) => notices.push(...changes.flatMap((c) => [...c.addedNodes])))
		.observe(document.getElementById("notice"), { childList: true }), true)`)
	return p
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// script fills each %v with an argument in JSON.
func script(format string, args ...any) string {
	for i, arg := range args {
		encoded, _ := json.Marshal(arg) // nothing here can fail it
		args[i] = string(encoded)
	}
	return fmt.Sprintf(format, args...)
}

func evaluate[T any](p *tab, expression string) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// await outlasts a reload, during which the page cannot be asked.
func (p *tab) await(condition string) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	for ; ; <-time.After(pollInterval) {
		holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Promise.resolve("+condition+").then(Boolean)", chromedp.EvalAwaitPromise))
		if holds {
			return
		}
		if ctx.Err() != nil {
			p.t.Fatalf("never true (%v): %s\nThe page says:\n%s", err, condition, evaluate[string](p, "document.body.innerText"))
		}
	}
}

// holding finds the first element that matches selector and holds text.
func holding(selector, text string) string {
	return script("[...document.querySelectorAll(%v)].find((e) => e.textContent.includes(%v))", selector, text)
}

func (p *tab) see(selector string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.await(holding(selector, text))
	}
}

// told waits for a notice of success. That goes by itself, so one that has gone counts too.
func (p *tab) told(text string) {
	p.t.Helper()
	p.await(script(`notices.some((e) => e.matches(".good") && e.textContent.includes(%v))`, text))
}

func (p *tab) seeNo(selector, text string) {
	p.t.Helper()
	p.await("!" + holding(selector, text))
}

func (p *tab) focus(element string) {
	p.t.Helper()
	p.await("((e) => (e?.focus(), e === document.activeElement))(" + element + ")")
}

// press works a control by keyboard, so every test shows that no mouse is needed.
func (p *tab) press(selector, text string) {
	p.t.Helper()
	p.focus(holding(":is("+selector+"):not([aria-disabled])", text))
	p.do(chromedp.KeyEvent("\r"))
}

// fill types over the last field of that name.
func (p *tab) fill(name, text string) {
	p.t.Helper()
	p.focus(script("[...document.getElementsByName(%v)].at(-1)", name))
	p.await(script(`(document.activeElement.select(), document.execCommand("delete"), document.execCommand("insertText", false, %v), true)`, text))
}

// choose sets a list, a date or a check box, which take no typed text.
func (p *tab) choose(name string, value any) {
	p.t.Helper()
	p.await(script(`((e, value) => (e[e.type === "checkbox" ? "checked" : "value"] = value, true))(document.getElementsByName(%v)[0], %v)`, name, value))
}

func (p *tab) search(text string) {
	p.t.Helper()
	p.fill("q", text)
	p.do(chromedp.KeyEvent("\r"))
	p.await(script(`new URLSearchParams(location.hash.split("?")[1]).get("q") === %v`, text))
}

// visit goes to an address such as "#/queues", as a link does.
func (p *tab) visit(hash string) {
	p.t.Helper()
	p.await(script(`new Promise((done) => (addEventListener("hashchange", () => done(true)), location.hash = %v))`, hash))
}

// reload returns once the old page has gone.
func (p *tab) reload() {
	p.t.Helper()
	p.do(chromedp.Reload())
}

// hurry has the console read now, rather than at its next turn.
func (p *tab) hurry() {
	p.t.Helper()
	p.await(`document.dispatchEvent(new Event("visibilitychange"))`)
}

// refused submits the open dialog, which has to stay open, say this, and mark the field.
func (p *tab) refused(field, text string) {
	p.t.Helper()
	p.press("dialog footer button:last-child", "")
	p.see("dialog .refusal", text)
	p.await(script(`document.activeElement.name === %v && document.activeElement.ariaInvalid === "true"`, field))
}

// confirm submits the open dialog and waits until the broker has agreed.
func (p *tab) confirm(verb string) {
	p.t.Helper()
	p.press("dialog:last-of-type footer button", verb)
	p.seeNo("dialog", "")
}
