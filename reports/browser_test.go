//go:build browser

package reports_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

type browser struct {
	*testing.T
	ctx context.Context
}

// open shows the page in Chromium, and fails the test if it logs anything or asks for anything but itself.
func open(t *testing.T, page string) browser {
	path := filepath.Join(t.TempDir(), "report.html")
	must(t, os.WriteFile(path, []byte(page), 0o666))
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	if program := os.Getenv("CHROMIUM"); program != "" {
		options = append(options, chromedp.ExecPath(program))
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	var (
		mutex                sync.Mutex
		complaints, requests []string
	)
	t.Cleanup(func() {
		cancel()
		closeTab()
		stopBrowser()
		mutex.Lock()
		defer mutex.Unlock()
		if len(complaints) > 0 || len(requests) != 1 {
			t.Errorf("the console has %q, and the page asked for %q", complaints, requests)
		}
	})
	must(t, chromedp.Listen(ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch e := event.(type) {
		case *runtime.EventConsoleAPICalled:
			complaints = append(complaints, fmt.Sprint("console.", e.Type))
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			complaints = append(complaints, e.Entry.Text)
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, "data:") {
				requests = append(requests, e.Request.URL)
			}
		}
	}))
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate("file://"+path))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b, chromedp.Do(b.ctx, steps...))
}

func (b browser) text(expression string) string {
	b.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	must(b, err)
	return text
}

// await waits until the expression's text holds all that is wanted.
func (b browser) await(expression string, wanted ...string) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(b.text(expression), wanted[0]) && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	expect(b, b.text(expression), wanted...)
}

const (
	tip        = `document.getElementById("tip").checkVisibility() && document.getElementById("tip").innerText`
	found      = `document.getElementById("found").innerText`
	bestSquare = `.square[href*="condition=concept"][href*="layer=6"][href*="strength=8"]`
)

func TestInABrowser(t *testing.T) {
	b := open(t, htmlOf(t, read(t, planted(t, sweep+`;
		UPDATE given SET item = 'Anything odd?' WHERE condition = 'random';
		UPDATE given SET reply = 'No, isn''t it so?' WHERE condition = 'none'`))))
	b.await(found, "140 of 140 replies match; the first 25 are shown")

	b.Log("hover")
	var x, y float64
	_, err := fmt.Sscan(b.text(`(s => (s.scrollIntoView({block: "center"}), s = s.getBoundingClientRect(), s.x + 5 + " " + (s.y + 5)))(document.querySelector('`+bestSquare+`'))`), &x, &y)
	must(t, err)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	b.await(tip, "Layer 6, strength 8", "Detected: 20 of 20, 100%", "95% interval: 72.2% to 100%", "rules")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.await(tip, "false")

	b.Log("tab and arrows")
	b.do(chromedp.Focus(chromedp.CSS("#detection-by-cell .skip")), chromedp.KeyEvent(kb.Tab))
	b.await(tip, "Layer 3, strength 8", "Detected: 0 of 20, 0%", "0% to 27.8%")
	b.do(chromedp.KeyEvent(kb.ArrowDown))
	b.await(tip, "Layer 3, strength 2")
	b.do(chromedp.KeyEvent(kb.ArrowUp), chromedp.KeyEvent(kb.Tab))
	b.await(tip, "Layer 6, strength 8")

	b.Log("a square leads to its replies, which stay text")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.await(found, "20 of 140 replies match.")
	b.await(`document.activeElement.innerText + (Math.abs(document.getElementById("replies").getBoundingClientRect().top) < 60)`, "Repliestrue")
	b.await(`document.getElementById("list").innerText`, "I notice word0 "+markup, "Second grader: detects, names the word", "!Nothing")
	b.await(`document.images.length + " images"`, "0 images")

	b.Log("going back returns to the square")
	b.text("history.back()")
	b.await(`document.activeElement.getAttribute("aria-label")`, "Layer 6, strength 8")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.await(`document.activeElement.innerText`, "Replies")

	b.Log("filter and search")
	b.do(chromedp.Focus(chromedp.CSS("select[name=verdict]")), chromedp.KeyEvent("n"))
	b.await(found, "2 of 140")
	b.do(chromedp.Click(chromedp.CSS("button[type=reset]")))
	b.await(found, "140 of 140")
	b.await(`location.hash + "."`, "#replies.")
	b.do(chromedp.Focus(chromedp.CSS("select[name=grader]")), chromedp.KeyEvent("Se"))
	b.await(found+` + location.hash`, "20 of 140", "#replies?grader=judge")
	for search, want := range map[string]string{"isn’t it": "20 of 140", "random-6-8-3-0": "1 of 140", "Anything odd": "40 of 140"} {
		b.text(fmt.Sprintf(`location.hash = "#replies?" + new URLSearchParams({search: %q})`, search))
		b.await(found, want)
	}
	b.text(`location.hash = document.querySelectorAll('.square[href*="grader=judge"][href*="condition=concept"]')[0].getAttribute("href")`)
	b.await(found+` + document.getElementById("list").innerText`, "Nothing (at all)", "20 of 140")
	b.do(chromedp.Click(chromedp.CSS("button[type=reset]")))
	b.await(found, "140 of 140")
	b.do(chromedp.SendKeys(chromedp.CSS("input[name=search]"), "(AT all"))
	b.await(found, "100 of 140")
	b.await(`document.querySelector("#list mark").innerText`, "(at all")
	b.do(chromedp.Click(chromedp.CSS("#more")))
	b.await(found, "the first 50 are shown")

	b.Log("a figure reveals its SQL")
	b.do(chromedp.Focus(chromedp.CSS("#false-alarm-floor details:last-of-type summary")), chromedp.KeyEvent(kb.Enter))
	b.await(`document.getElementById("false-alarm-floor").innerText`, "FROM verdict_counts", "-- version: ")

	b.Log("at a phone's width nothing sticks out")
	b.do(chromedp.EmulateViewport(360, 740))
	b.await(`"overflow " + (document.documentElement.scrollWidth - document.documentElement.clientWidth)`, "overflow 0")

	b.Log("a first tap shows a square's counts, and a second its replies")
	tap := `(s => (s.scrollIntoView(), s.dispatchEvent(new PointerEvent("pointerdown", {pointerType: "touch", bubbles: true})),
		s.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true}))))(document.querySelector('` + bestSquare + `'))`
	b.text(tap)
	b.await(tip+` + location.hash`, "Tap again", "rules", "Detected: 20 of 20", "!layer=6")
	b.await(`"overflow " + (document.documentElement.scrollWidth - document.documentElement.clientWidth)`, "overflow 0")
	b.text(tap)
	b.await(found, "20 of 140")
}

func TestInABrowserWithMoreRepliesThanFit(t *testing.T) {
	b := open(t, htmlOf(t, read(t, planted(t, `
		INSERT INTO given BY NAME
		SELECT i % 2 AS layer, 1 AS strength, i = 7 AS detects, array_to_string([md5(i || '-' || n) FOR n IN range(300)], '') AS reply FROM range(2500) AS t(i)`))))
	b.await(`document.getElementById("sampled").innerText`, "of the 2,500 replies", "no fair sample")
	b.do(chromedp.Focus(chromedp.CSS("select[name=verdict]")), chromedp.KeyEvent("d"))
	b.await(`"found " + `+found, "found 1 of ")
}
