package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"mvdan.cc/sh/v3/shell"
)

// serve starts a lab in a process of its own, since it limits that process's memory. It gives the site, and the rest of the URL.
func serve(t *testing.T, args ...string) (site, rest string) {
	command := exec.Command("fabricsim", append([]string{"serve"}, args...)...)
	stdout, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(command.Process.Signal(os.Interrupt), command.Wait()); err != nil {
			t.Errorf("after Ctrl-C: %v", err)
		}
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	site, token, isURL := strings.Cut(strings.TrimSpace(line), "?")
	if !isURL || !strings.HasPrefix(site, "http://127.0.0.1:") {
		t.Fatalf("it printed %q, %v", line, err)
	}
	return site, "?" + token
}

// saved gives the text of the command or the scenario that the view is saved as.
func (b *browser) saved(what string) string {
	b.t.Helper()
	b.do(chromedp.Click("#save-" + what))
	text := b.evaluate(`document.querySelector("#saved textarea").value`)
	b.do(chromedp.Click("#close"))
	return text
}

// expectOutside runs the saved command and the saved scenario, with the files that go with them. Each must print a text.
func (b *browser) expectOutside(verb, want string, files map[string]string) {
	b.t.Helper()
	command, err := shell.Fields(b.saved("command"), func(string) string { return "" })
	if err != nil {
		b.t.Fatal(err)
	}
	folder := b.t.TempDir()
	files["scenario.yaml"] = b.saved("scenario")
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			b.t.Fatal(err)
		}
	}
	for _, words := range [][]string{command, {"fabricsim", verb, "scenario.yaml"}} {
		run := exec.CommandContext(b.ctx, words[0], words[1:]...)
		run.Dir = folder
		if output, err := run.CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
			b.t.Errorf("%q gives %v, and lacks %q in %s", words, err, want, output)
		}
	}
}

// firstTime is that which the answer names first.
const firstTime = `document.querySelector(".answer").textContent.match(/[\d.]+[mun]s/)[0]`

func TestTheLabInABrowser(t *testing.T) {
	b := newBrowser(t)
	site, token := serve(t, "--memory", "256MiB")
	b.do(chromedp.EmulateViewport(1280, 720))
	b.visit(site, token)
	for _, try := range []func(*browser){tryCollectives, tryMulticast, tryOwnSchedule, tryWhatIf} {
		try(b)
		// The address alone brings the view back, on a phone too.
		answer, hash := b.evaluate(`document.querySelector(".answer").textContent`), b.evaluate("location.hash")
		b.expectLegible(9.9)
		b.do(chromedp.EmulateViewport(390, 844))
		b.visit(site, token+hash)
		b.expectText(".answer", answer)
		b.expectLegible(9.9)
		b.do(chromedp.EmulateViewport(1280, 720))
	}

	b.fill("[name=text]", "{fabric: {fat_tree: {radix: 64, hosts: 60000}}, job: {operation: alltoall, algorithm: linear}}")
	b.expectText("#error", "the lab's --memory leaves it 256 MiB")
	b.fill("[name=text]", "{fabric: {fat_tree: {radix: 32, hosts: 256}}, job: {operation: alltoall, placement: random}, trials: 20000}")
	b.do(chromedp.Click("#cancel"))
	b.expectText("#error", "Cancelled")

	// A saved page needs no lab, and opens where the view was.
	b.visit(site, token+"#operation=bcast&round=2")
	b.expect(counter, "Round 2 of 6")
	b.evaluate(`URL.createObjectURL = (blob) => (blob.text().then((text) => (window.page = text)), "javascript:")`)
	b.evaluate(`HTMLAnchorElement.prototype.click = () => {}`)
	b.do(chromedp.Click("#save-page"))
	b.expect("typeof page", "string")
	path := filepath.Join(t.TempDir(), "saved.html")
	if err := os.WriteFile(path, []byte(b.evaluate("page")), 0o600); err != nil {
		t.Fatal(err)
	}
	b.visit("file://"+path, "")
	b.expect(counter+` + " " + `+names, "Round 2 of 6 bcast mpich_binomial; bcast scatter_allgather")
	b.expectSilence()
}

func tryCollectives(b *browser) {
	b.expectText(".answer", "rabenseifner wins")
	b.fill("[name=operation]", "allgather")
	b.expect(names, "allgather ring; allgather bruck")
	b.fill("[name=ranks]", "200")
	b.expectText("#error", "from 1 to 128")
	b.fill("[name=ranks]", "5")
	b.expect(counter, "Round 0 of 4")
	b.do(chromedp.Focus("[name=rival]"), chromedp.KeyEvent(kb.PageDown))
	b.expect(`location.hash.match(/ranks=5.*round=1/) != null`, "true")
	b.expectOutside("run", b.evaluate(firstTime), map[string]string{})
	b.evaluate("history.back()")
	b.expect(counter, "Round 0 of 7")
}

func tryMulticast(b *browser) {
	b.do(chromedp.Click("[data-view=multicast]"))
	b.expectText(".answer", "greedy needs 3 steps")
	b.do(chromedp.Click("[name=mend]"))
	b.expectText(".answer", "Each needs 1 step")
	b.do(chromedp.Click(`[data-part="h6"] rect`))
	b.expectText(".answer", "Each needs 2 steps")
	b.do(chromedp.Click(`[data-part="h12-s1.3"] .target`))
	b.expectText(".answer", "cut off 1 running host")
	b.expect(fmt.Sprintf(perLesson, ".failed", "true"), "2,2")
	// The address changes before the picture does, and a click must not meet the old picture.
	b.evaluate(`(window.oldPart = document.querySelector("[data-part]")).tagName`)
	b.fill("[name=click]", "later")
	b.expect(`location.hash.includes("click=later") && !oldPart.isConnected && document.querySelector("[data-part]") != null`, "true")
	b.do(chromedp.Click(`[data-part="s2.0"] rect`))
	b.expectText(".answer", "the failure costs")
	b.expect(`document.getElementById("play").textContent`, "Pause")
	b.do(chromedp.Click("#last"))
	b.expectText(".lesson .transfers", "adopt the orphans")
	b.expect(fmt.Sprintf(perLesson, ".box.ranked", `e.children[1].getAttribute("height") - e.children[2].getAttribute("height") < 0.01`), "14,14")
	b.expectOutside("run", b.evaluate(firstTime), map[string]string{})
}

func tryOwnSchedule(b *browser) {
	b.do(chromedp.Click("[data-view=schedule]"))
	b.expectText(".answer", "wrong at rank 1, before round 1, on line 12")
	b.expect(`document.querySelector(".numbers .wrong").textContent + document.querySelector(".box.wrong title").textContent`, "12h1")
	text := b.evaluate(`document.querySelector("[name=text]").value`)
	b.fill("[name=text]", strings.Replace(text, "pass: send", "<b id=bold> send", 1))
	b.expectText("#error", "line 12")
	mended := strings.Replace(text, "rank 1 {", "rank 1 { // <b id=bold>\npass requires get", 1)
	b.fill("[name=text]", mended)
	b.expectText(".answer", "a correct bcast")
	b.expect(`document.querySelectorAll("#bold, .numbers .wrong").length`, "0")
	b.expectOutside("run", b.evaluate(firstTime), map[string]string{"schedule.goal": mended})
}

func tryWhatIf(b *browser) {
	b.do(chromedp.Click("[data-view=what-if]"))
	b.expectText(".answer", "The baseline takes")
	b.fill("[name=text]", b.evaluate(`document.querySelector("[name=text]").value`)+`description: "it's <b>$HOME</b>,\nreally"`)
	b.expect(`location.hash.includes("HOME")`, "true")
	b.fill("[name=taper]", "3:1")
	b.expectText(".answer", "with taper 3:1")
	b.expectText("#details", "The busiest links")
	b.expectOutside("compare", b.evaluate(`document.querySelectorAll("tbody tr")[1].cells[1].textContent`), map[string]string{})
}
