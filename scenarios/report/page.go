package report

import (
	"cmp"
	"embed"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/fabricsim/fabricsim/scenarios/internal/note"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
)

//go:embed assets
var assets embed.FS

func parseTemplates() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{"widths": tableWidths, "columns": columnNumbers}).ParseFS(assets, "assets/*"))
}

var templates = sync.OnceValue(parseTemplates)

// Templates are those of a page, for one of your own to extend: "page.css", "player.css", and the scripts
// "drawing.js" and "player.js", whose Player takes the Show of [Parts].
func Templates() *template.Template { return parseTemplates() }

// Page is a report, and where it came from.
type Page struct {
	Report  Report
	Figures []chart.Figure

	Title, Description string
	Notes              []string
	// Scenario is YAML, with all settings from the command line.
	Scenario, Version string
	// Files are other inputs, which it shows after the scenario.
	Files []File
	// Place is where the player opens unless the address says, such as "round=3".
	Place string
}

// File is a text with its name.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// content is what the templates are given.
type content struct {
	Page
	Answer, Assumptions string
	Lead, Blocks        []shownBlock
	Figures             []shownFigure
	Show                *Show
}

type shownFigure struct {
	chart.Figure
	SVG, Narrow template.HTML
}

// Write writes the page.
func (p Page) Write(w io.Writer) error {
	c, err := p.content()
	if err != nil {
		return err
	}
	return templates().Execute(w, c)
}

// Parts is a page in pieces, for one that changes while it is open.
type Parts struct {
	// Opening has the answer, the assumptions and the notes, and Details the figures and tables.
	Opening template.HTML `json:"opening"`
	Details template.HTML `json:"details"`
	Show    *Show         `json:"show,omitempty"`
}

// Parts lays the page out.
func (p Page) Parts() (Parts, error) {
	c, err := p.content()
	if err != nil {
		return Parts{}, err
	}
	var opening, details strings.Builder
	err = cmp.Or(templates().ExecuteTemplate(&opening, "opening", c), templates().ExecuteTemplate(&details, "details", c))
	return Parts{template.HTML(opening.String()), template.HTML(details.String()), c.Show}, err
}

func (p Page) content() (*content, error) {
	r := p.Report
	c := &content{Page: p, Assumptions: assumptions(p.Scenario, r.Basis)}
	c.Notes = note.Fold(p.Notes)
	if r.Answer != nil {
		c.Answer = r.Answer()
	}
	if r.Show != nil {
		c.Show = r.Show()
		c.Show.Place = p.Place
	}
	blocks := r.Blocks
	if r.Summary != nil {
		blocks = r.Summary
	}
	shown := showBlocks(blocks())
	for i, b := range shown {
		if b.Leads || i == 0 && isHeadline(b) {
			c.Lead = append(c.Lead, b)
		} else {
			c.Blocks = append(c.Blocks, b)
		}
	}
	for _, f := range p.Figures {
		shown, err := showFigure(f)
		if err != nil {
			return nil, err
		}
		c.Figures = append(c.Figures, shown)
	}
	return c, nil
}

func showFigure(f chart.Figure) (shownFigure, error) {
	var wide, narrow strings.Builder
	err := f.Write(&wide, chart.SVG)
	if err == nil && f.Narrows() {
		err = f.WriteNarrow(&narrow)
	}
	return shownFigure{f, element(wide.String()), element(narrow.String())}, err
}

// element is an SVG file without its prologue. The chart package has escaped all its text.
func element(file string) template.HTML {
	_, rest, found := strings.Cut(file, "<svg")
	return template.HTML(onlyIf(found, "<svg"+rest))
}

// isHeadline reports whether a first block is short enough to stand above the figures.
func isHeadline(b shownBlock) bool {
	const mostLines = 24
	return len(b.Rows)+len(b.Remarks) <= mostLines
}
