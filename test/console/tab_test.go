package console

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/qualimaster/qualimaster/layers/api"
)

// tab is a window with storage of its own. Its test fails if a script throws, or the page breaks its Content-Security-Policy.
type tab struct {
	*host
	ctx context.Context
}

// refusedOrigin matches what the browser says when it keeps another origin out, which is no fault of the console.
var refusedOrigin = regexp.MustCompile(`CORS policy|frame-ancestors`)

// signIn opens the console as a role, at the page with that title.
func (h *host) signIn(role api.Role, page string) tab {
	h.Helper()
	b := h.open(h.link(role))
	b.click(page)
	return b
}

func (h *host) open(url string) tab {
	h.Helper()
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	b := tab{h, ctx}
	b.do(chromedp.EmulateViewport(1440, 900))
	var watching sync.WaitGroup
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Type == chromedp.ConsoleError && m.Source != "network") && !refusedOrigin.MatchString(m.Text) {
				h.Errorf("the browser says: %s", m)
			}
		}
	})
	h.Cleanup(func() {
		if h.Failed() {
			text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
			h.Logf("the page says:\n%.4000s", text)
		}
		closeTab()
		watching.Wait()
	})
	b.do(chromedp.Navigate(url))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

// evaluate returns what a JavaScript function gives or promises for the arguments.
func evaluate[T any](b tab, function string, args ...any) T {
	b.Helper()
	list, err := json.Marshal(append([]any{}, args...))
	b.must(err)
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, list), chromedp.EvalAwaitPromise))
	b.must(err)
	return result
}

// text returns the visible text of all that a CSS selector finds.
func (b tab) text(selector string) string {
	b.Helper()
	return evaluate[string](b, `s => [...document.querySelectorAll(s)].map(e => e.innerText ?? e.textContent).join("\n")`, selector)
}

func (b tab) count(selector string) int {
	b.Helper()
	return evaluate[int](b, `s => document.querySelectorAll(s).length`, selector)
}

// see waits until the selector finds something, with each of the texts.
func (b tab) see(selector string, texts ...string) {
	b.Helper()
	b.await("there is "+selector, func() bool { return b.count(selector) > 0 })
	for _, text := range texts {
		b.await(fmt.Sprintf("%s shows %q", selector, text), func() bool { return strings.Contains(b.text(selector), text) })
	}
}

func (b tab) seeNo(selector string) {
	b.Helper()
	b.await("there is no "+selector, func() bool { return b.count(selector) == 0 })
}

// findControl gives the enabled control with a name: its aria-label, label or text. While a dialog is open, only that counts.
const findControl = `(name => [...(document.querySelector("dialog[open]") ?? document).querySelectorAll("a, button, input, select, textarea, summary, [tabindex], [contenteditable]")]
	.find(e => !e.disabled && e.checkVisibility() && (e.ariaLabel ?? (e.labels?.[0]?.querySelector("span") ?? e.labels?.[0] ?? e).textContent).trim() === name))`

// offers reports whether there is an enabled control with that name now.
func (b tab) offers(name string) bool {
	b.Helper()
	return evaluate[bool](b, `name => !!`+findControl+`(name)`, name)
}

// click waits for the control with that name, and clicks it with the mouse.
func (b tab) click(name string) {
	b.Helper()
	b.clickFound(findControl, name)
}

// clickOn is click for a CSS selector.
func (b tab) clickOn(selector string) {
	b.Helper()
	b.clickFound(`(s => document.querySelector(s))`, selector)
}

// clickFound tries again if the page moves between aiming and clicking. Such a click has no effect.
func (b tab) clickFound(find, what string) {
	b.Helper()
	var at []float64
	b.await(fmt.Sprintf("%q can be clicked", what), func() bool {
		before := at
		at = evaluate[[]float64](b, `what => {
			const e = window.aim = `+find+`(what);
			if (!e) return [];
			e.scrollIntoView({block: "nearest"});
			const box = e.getBoundingClientRect(), at = [box.x + box.width / 2, box.y + box.height / 2];
			return e.contains(document.elementFromPoint(...at)) ? at : [];
		}`, what)
		if len(at) == 0 || !slices.Equal(at, before) { // a canvas moves its nodes as it fits them in
			return false
		}
		evaluate[bool](b, watchClick)
		b.do(chromedp.MouseClickXY(at[0], at[1]))
		return evaluate[bool](b, `() => clickHit()`)
	})
}

// watchClick leaves a function that tells whether the next click has reached its aim.
const watchClick = `() => {
	let hit;
	const watch = event => { if (!(hit = aim.contains(event.target))) { event.stopPropagation(); event.preventDefault(); } };
	addEventListener("click", watch, {capture: true, once: true});
	window.clickHit = () => { removeEventListener("click", watch, true); return hit ?? !aim.disabled; };
	return true;
}`

// fill types over the text of the field with that name.
func (b tab) fill(name, text string) {
	b.Helper()
	b.click(name)
	b.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(kb.ModifierCtrl)))
	b.press(kb.Backspace + text)
}

// choose picks the option with that value, in the list with that name.
func (b tab) choose(name, value string) {
	b.Helper()
	b.await(fmt.Sprintf("%q offers %q", name, value), func() bool {
		return evaluate[bool](b, `(name, value) => {
			const list = `+findControl+`(name);
			if (![...list?.options ?? []].some(option => option.value === value)) return false;
			list.value = value;
			return list.dispatchEvent(new Event("change", {bubbles: true}));
		}`, name, value)
	})
}

// press types text, and keys such as kb.Enter.
func (b tab) press(keys string) {
	b.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// tabTo presses Tab until the control with that name has the focus.
func (b tab) tabTo(name string) {
	b.Helper()
	b.await(fmt.Sprintf("Tab reaches %q", name), func() bool {
		b.press(kb.Tab)
		return evaluate[bool](b, `name => document.activeElement === `+findControl+`(name)`, name)
	})
}

// prefer sets the system's theme, light or dark.
func (b tab) prefer(theme string) {
	b.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	})
	b.must(err)
	b.see("html[data-theme=" + theme + "]")
}

// photograph saves NAME-dark.png and NAME-light.png in the folder $QM_SCREENSHOTS, if that is set.
func (b tab) photograph(name string) {
	b.Helper()
	dir := os.Getenv("QM_SCREENSHOTS")
	if dir == "" {
		return
	}
	b.must(os.MkdirAll(dir, 0o755))
	for _, theme := range []string{"dark", "light"} {
		b.prefer(theme)
		evaluate[float64](b, `() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`)
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		b.must(err)
		b.must(os.WriteFile(filepath.Join(dir, name+"-"+theme+".png"), picture, 0o644))
	}
}
