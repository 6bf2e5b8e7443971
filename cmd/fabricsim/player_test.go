package main

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestThePlayerAsAClassUsesIt(t *testing.T) {
	b := newBrowser(t)
	complete := fmt.Sprintf(perLesson, ".buffers text", `e.textContent == "#"`)

	// With 10 us a message and 1 ns a byte, the ring has whole sums after 3 rounds of 20 us, and ends at 120 us.
	// Rabenseifner's ends at 100 us.
	page := b.open("explain", "allreduce", "ring", "rabenseifner", "--set", "fabric={tree: {down: [4], up: [1]}, link: {rate: 8Gb/s, latency: 5us}}",
		"--set", "job.size=[40kB, 8MB]")
	b.visit(page, "#3")
	b.expect(counter, "Round 3 of 6")
	b.expect(names, "allreduce ring, 40kB; allreduce rabenseifner, 40kB")
	b.do(chromedp.KeyEvent(kb.PageDown))
	b.expect("location.hash", "#4")
	b.evaluate(`location.hash = "#2"`)
	b.expect(counter, "Round 2 of 6")
	b.fill("#mode", "clock")
	b.fill("#round", "510")
	b.expect(counter, "61.2us of 120us")
	b.expect(complete, "4,4")
	b.fill("#round", "900")
	b.expect(complete, "12,16")
	b.expectText(".lesson:last-child h3", "Done at 100us")
	b.fill("select[name=size]", "8MB")
	b.expect(`location.hash.includes("8MB")`, "true")
	b.visit(page, b.evaluate("location.hash"))
	b.expect(names, "allreduce ring, 8MB; allreduce rabenseifner, 8MB")
	b.expectText(".verdict", "rabenseifner wins with 12.04ms")

	b.open("explain", "bcast", "multicast", "--scenario", "multicast-example")
	b.do(chromedp.KeyEvent(kb.End))
	b.expect(`[...document.querySelectorAll(".lesson h3")].map((e) => e.textContent.match(/in (.) steps/)[1])`, "3,2,2")
	b.expect(fmt.Sprintf(perLesson, ".box.idle", "true"), "3,3,3")
	b.fill("select[name=planner]", "greedy")
	b.expect(names, "bcast multicast (greedy)")

	b.open("explain", "alltoall", "modified_bruck", "--ranks", "8", "--set", "failures=[{link: [s1.0, s2.1]}]")
	b.do(chromedp.KeyEvent(kb.PageDown))
	b.expect(fmt.Sprintf(perLesson, ".buffers text", `e.textContent.endsWith("+3")`), "8")
	b.expect(`[...document.querySelectorAll(".wire.failed")].map((e) => e.textContent)`, "s1.0-s2.1")
	b.expectSilence()
}

// Expressions that find what is wrong with a page's layout.
const (
	// overflow is the width that the page, or any table, has beyond its place.
	overflow = `Math.max(document.documentElement.scrollWidth - innerWidth, ...[...document.querySelectorAll(".table")].map((e) => e.scrollWidth - e.clientWidth), 0)`
	// tinyText lists texts that are drawn smaller than a size in pixels.
	tinyText = `[...document.querySelectorAll("body *")].filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.nodeType == 3 && n.data.trim()))
		.filter((e) => parseFloat(getComputedStyle(e).fontSize) * Math.hypot(e.getScreenCTM?.().a ?? 1, e.getScreenCTM?.().b ?? 0) < %v).map((e) => e.textContent).slice(0, 3)`
	// collisions lists texts of a picture that overlap another, or leave it.
	collisions = `[...document.querySelectorAll("svg")].filter((svg) => svg.checkVisibility()).flatMap((svg) => {
		const texts = [...svg.querySelectorAll("text")].filter((e) => e.textContent).map((e) => [e.textContent, e.getBoundingClientRect()]);
		const {left, right} = svg.getBoundingClientRect();
		const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.4 * Math.min(a.height, b.height);
		return texts.filter(([, a], i) => a.left < left - 1 || a.right > right + 1 || texts.slice(0, i).some(([, b]) => meet(a, b))).map(([text]) => text);
	}).slice(0, 3)`
	// wideFont stands for a machine that has no font with Arial's widths.
	wideFont = `document.head.insertAdjacentHTML("beforeend", "<style>figure text { font-family: monospace !important; }</style>")`
)

func (b *browser) expectLegible(leastSize float64) {
	b.t.Helper()
	b.expect(overflow, "0")
	b.expect(fmt.Sprintf(tinyText, leastSize), "")
	b.expect(collisions, "")
}

func TestPagesFitAPhoneASheetAndAProjector(t *testing.T) {
	b := newBrowser(t)
	for _, args := range [][]string{
		{"explain", "allreduce", "ring", "rabenseifner"},
		{"explain", "allgather", "bruck", "--ranks", "64"},
		{"run", "broadcast-failure", "--set", "job.ranks=8"},
		{"run", "allreduce", "--set", "job.ranks=8"},
		{"compare", "what-if", "--set", "job={operation: barrier}"},
	} {
		t.Log(args)
		page := b.open(args...)
		// A4 is 703 pixels wide within its margins.
		for _, window := range [][2]int64{{390, 844}, {703, 1032}, {1024, 768}, {1920, 1080}} {
			b.do(chromedp.EmulateViewport(window[0], window[1]))
			b.visit(page, "#2")
			b.evaluate(wideFont)
			b.expectLegible(9.9)
		}
	}

	// On a projector, both lessons fill the window, and every rank keeps its label.
	b.open("explain", "allgather", "bruck", "ring", "--ranks", "64")
	b.expect(fmt.Sprintf(perLesson, ".box.ranked text", "e.textContent && e.getBoundingClientRect().height >= 16"), "64,64")
	b.expect(`((r) => r.width > 0.9 * innerWidth && r.bottom > 0.85 * innerHeight && r.bottom < 1.02 * innerHeight)(document.getElementById("lessons").getBoundingClientRect())`, "true")
	b.expectSilence()
}

func TestTheFabricPageListsAndFindsEverything(t *testing.T) {
	b := newBrowser(t)
	// All 30 leaves lose a link, and one loses two, which leaves its uplinks uneven.
	b.open("fabric", "--set", "fabric.tree={down: [2, 30], up: [1, 4]}", "--set", "failures=[{switch: s2.0}, {link: [s1.7, s2.1]}]")
	b.expect(`document.querySelectorAll("#findings tbody tr").length`, "32")
	b.expect(`[...document.querySelectorAll("#findings tbody td:last-child")].every((e) => e.textContent == "100Gb/s")`, "true")
	const labels = `[...document.querySelectorAll(".found span")].map((e) => e.textContent)`
	for _, query := range []string{"s1.3[4]", "S1.3 port 4", "s1.3:4"} {
		b.fill("#finder input", query)
		b.expect(labels, "s1.3[4],s2.1[4]")
	}
	// The label of a switch lies on its box.
	b.fill("#finder input", "s2.2")
	b.expect(`((a, b) => Math.abs(a.y + a.height / 2 - b.y - b.height / 2) < 4 && a.left < b.right && b.left < a.right)(
		document.querySelector(".found span").getBoundingClientRect(),
		[...document.querySelectorAll("#searched text")].find((e) => e.textContent == "s2.2").getBoundingClientRect())`, "true")
	b.do(chromedp.Click("#findings tbody button"))
	b.expect(labels, "s1.0[3],s2.0[1]")
	b.expectSilence()
}
