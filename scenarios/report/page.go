package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

//go:embed page.html page.css player.css player.js
var assets embed.FS

// Page is a report, and where it came from.
type Page struct {
	Report  Report
	Figures []chart.Figure

	Title, Description string
	Notes              []string
	// Scenario is YAML, with all settings from the command line.
	Scenario, Version string
}

// Limits that keep a page small. JSON and CSV have everything.
const maxRows, maxBlocks, maxCells = 500, 60, 40_000

type figure struct {
	chart.Figure
	SVG template.HTML
}

// Write writes the page.
func (p Page) Write(w io.Writer) error {
	content := struct {
		Page
		Lead, Blocks []Block
		Figures      []figure
		Player       *player
	}{Page: p, Player: newPlayer(p.Report.Lessons)}
	blocks := p.Report.Blocks
	if p.Report.Summary != nil {
		blocks = p.Report.Summary
	}
	content.Blocks = abridged(blocks())
	if content.Player == nil && leads(content.Blocks) {
		content.Lead, content.Blocks = content.Blocks[:1], content.Blocks[1:]
	}
	for _, f := range p.Figures {
		var file strings.Builder
		if err := f.Write(&file, chart.SVG); err != nil {
			return err
		}
		// The chart package escapes all text, and a page takes the element without the file's prologue.
		_, element, _ := strings.Cut(file.String(), "<svg")
		content.Figures = append(content.Figures, figure{f, template.HTML("<svg" + element)})
	}
	layout, err := template.ParseFS(assets, "page.html", "*.css", "*.js")
	if err != nil {
		return err
	}
	return layout.Execute(w, content)
}

// leads reports whether the first block is a short headline, to stand above the figures.
func leads(blocks []Block) bool {
	const mostLines, mostBlocks = 24, 5
	return len(blocks) > 0 && len(blocks) <= mostBlocks && len(blocks[0].Rows)+len(blocks[0].Remarks) <= mostLines
}

func abridged(blocks []Block) (kept []Block) {
	const elsewhere = "; --format json or csv has them all"
	cells := 0
	for i, b := range blocks {
		if i == maxBlocks || cells > maxCells {
			return append(kept, Block{Remarks: []string{fmt.Sprintf("%d more tables are left out%s", len(blocks)-i, elsewhere)}})
		}
		if len(b.Rows) > maxRows {
			b.Rows, b.Remarks = b.Rows[:maxRows], append([]string{fmt.Sprintf("%d more rows are left out%s", len(b.Rows)-maxRows, elsewhere)}, b.Remarks...)
		}
		kept = append(kept, b)
		cells += len(b.Rows) * max(len(b.Header), 2)
	}
	return kept
}
