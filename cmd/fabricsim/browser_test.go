package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// browser is a headless Chromium, which opens only pages that the test has written or serves.
type browser struct {
	t   *testing.T
	ctx context.Context

	mutex      sync.Mutex
	opened     []string
	complaints []string
}

func newBrowser(t *testing.T) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on the PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	b := &browser{t: t, ctx: ctx}
	if err := chromedp.Listen(ctx, b.hear); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *browser) hear(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !slices.ContainsFunc(b.opened, func(own string) bool { return strings.HasPrefix(e.Request.URL, own) }) && e.Request.URL != "data:," {
			b.complaints = append(b.complaints, "a request for "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, e.ExceptionDetails.Text)
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, fmt.Sprint("console.", e.Type))
	case *log.EventEntryAdded:
		b.complaints = append(b.complaints, e.Entry.Text)
	}
}

func (b *browser) heard() []string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return slices.Clone(b.complaints)
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// open shows the page of a command, and gives its URL.
func (b *browser) open(args ...string) string {
	b.t.Helper()
	path, stderr := filepath.Join(b.t.TempDir(), "page.html"), new(strings.Builder)
	if execute(b.ctx, append(args, "--html", path), io.Discard, stderr) != answered {
		b.t.Fatal(stderr)
	}
	b.visit("file://"+path, "")
	return "file://" + path
}

// visit loads a page afresh, and lets it request all that starts as its site does.
func (b *browser) visit(site, rest string) {
	b.t.Helper()
	b.mutex.Lock()
	b.opened = append(b.opened, site)
	b.mutex.Unlock()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(site+rest))
}

func (b *browser) evaluate(expression string) string {
	b.t.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatal(err)
	}
	return got
}

// fill gives a field a value, as picking or pasting it would.
func (b *browser) fill(selector, value string) {
	b.t.Helper()
	b.evaluate(fmt.Sprintf(`["input", "change"].map((type) => Object.assign(document.querySelector(%q), {value: %q}).dispatchEvent(new Event(type)))`, selector, value))
}

// expectText waits until the first element that a selector finds has a text in it.
func (b *browser) expectText(selector, want string) {
	b.t.Helper()
	b.expect(fmt.Sprintf(`((text) => text.includes(%q) || text)(document.querySelector(%q)?.innerText ?? "")`, want, selector), "true")
}

func (b *browser) expectSilence() {
	b.t.Helper()
	if complaints := b.heard(); complaints != nil {
		b.t.Errorf("the browser said %q", complaints)
	}
}

// expect waits until an expression has a value.
func (b *browser) expect(expression, want string) {
	b.t.Helper()
	var got string
	var err error
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if got, err = chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")")); err != nil || got == want {
			break
		}
	}
	if err != nil || got != want {
		b.t.Fatalf("%s is %q, %v; want %q; the browser said %q", expression, got, err, want, b.heard())
	}
}

const (
	counter = `document.getElementById("counter")?.textContent`
	names   = `[...document.querySelectorAll(".lesson h2")].map((e) => e.textContent).join("; ")`
	// perLesson counts the elements that pass a test in each panel.
	perLesson = `[...document.querySelectorAll(".lesson")].map((l) => [...l.querySelectorAll("%s")].filter((e) => %s).length)`
)

func TestPagesInABrowser(t *testing.T) {
	complete, packets := fmt.Sprintf(perLesson, ".buffers text", `e.textContent == "#"`), fmt.Sprintf(perLesson, "circle", `e.getAttribute("visibility") == "visible"`)
	b := newBrowser(t)

	// On 4 ranks the ring takes 6 rounds, and has a whole sum at each rank after 3. Rabenseifner's takes 4 and 2.
	b.open("explain", "allreduce", "ring", "rabenseifner", "--ranks", "4")
	b.expect(counter, "Round 0 of 6")
	b.do(chromedp.Click("#next"), chromedp.KeyEvent(kb.ArrowRight))
	b.expect(counter, "Round 2 of 6")
	b.expect(complete, "0,4")
	b.expect(packets, "4,4")
	b.do(chromedp.KeyEvent(kb.End))
	b.expect(complete, "16,16")
	b.do(chromedp.KeyEvent(kb.ArrowLeft))
	b.expect(complete, "12,16")
	b.do(chromedp.KeyEvent(" "))
	b.expect(counter+` + " " + document.getElementById("play").textContent`, "Round 6 of 6 Play")
	b.do(chromedp.Click("#first"))
	b.expect(complete, "0,0")

	// One packet becomes seven.
	b.open("explain", "bcast", "multicast")
	b.do(chromedp.KeyEvent(kb.End))
	b.expect(packets, "7")
	b.open("explain", "barrier", "ompi", "in_network", "--ranks", "1")
	b.expect(fmt.Sprintf(perLesson, ".buffers rect", "true"), "1,1")

	const name = `</text></script><b id=bold>&amp;"'`
	dump := filepath.Join(t.TempDir(), "topology.conf")
	if err := os.WriteFile(dump, []byte("SwitchName=<b>&lt;</script> Nodes=<i>a,b\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	settings := []string{"--set", "description=" + name, "--set", "fabric.file=" + dump}
	for _, args := range [][]string{{"fabric"}, {"run", "--set", "job.operation=bcast"}, {"explain", "bcast", "binomial"}} {
		b.open(append(args, settings...)...)
		b.expect(`document.querySelector("header p").textContent`, name)
		b.expect(`document.querySelector("svg.tree, figure:has([aria-label*=fabric], [aria-label*=loads])").textContent.includes("<b>&lt;</script>")`, "true")
		b.expect(`document.querySelectorAll("b, i").length`, "0")
	}
	b.expectSilence()

	// The silence means something only if an error would have been heard.
	b.expect(`console.error("heard?")`, "undefined")
	b.expect("1", "1")
	if len(b.heard()) != 1 {
		t.Errorf("after one error, the browser said %q", b.heard())
	}
}
