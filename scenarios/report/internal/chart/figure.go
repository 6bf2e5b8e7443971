// Package chart draws curves, bars, timelines and fabrics, as SVG, PDF or PNG. It knows nothing of scenarios.
package chart

import (
	"fmt"
	"image/color"
	"io"
	"strings"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Picture is something to draw across the width of a figure.
type Picture interface {
	height() vg.Length
	draw(c draw.Canvas)
}

// Figure is a picture with its words.
type Figure struct {
	// Name is a short word for the kind of figure, fit for a file's name.
	Name string
	// Title is drawn above the picture. Caption is for a page to put below it.
	Title, Caption string
	Picture        Picture
}

// Format is a kind of picture file, named by its extension.
type Format string

// The formats.
const (
	SVG Format = ".svg"
	PDF Format = ".pdf"
	PNG Format = ".png"
)

// Sizes, in points.
const (
	width       vg.Length = 720
	margin      vg.Length = 8
	titleHeight vg.Length = 24
	dotsPerInch           = 200
)

// Write writes the figure as a file.
func (f Figure) Write(w io.Writer, format Format) error {
	height := f.Picture.height() + titleHeight + 2*margin
	var file vg.CanvasWriterTo
	switch format {
	case SVG:
		file = svgCanvas{vgsvg.New(width, height)}
	case PDF:
		file = newPDFCanvas(height)
	case PNG:
		file = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))}
	default:
		return fmt.Errorf("there is no picture format %q", format)
	}
	c := draw.New(file)
	fill(c, color.White, c.Path())
	c = draw.Crop(c, margin, -margin, margin, -margin)
	heading := lettering(13, ink, draw.XLeft, draw.YTop)
	c.FillText(heading, vg.Point{X: c.Min.X, Y: c.Max.Y}, fitted(heading, f.Title, c.Size().X))
	f.Picture.draw(draw.Crop(c, 0, 0, 0, -titleHeight))
	_, err := file.WriteTo(w)
	return err
}

// svgCanvas names fonts of the same widths to fall back on, since few readers have Liberation Sans.
type svgCanvas struct{ *vgsvg.Canvas }

func (c svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var svg strings.Builder
	if _, err := c.Canvas.WriteTo(&svg); err != nil {
		return 0, err
	}
	// Text is escaped, so only a style can have the quote.
	return strings.NewReader(strings.ReplaceAll(svg.String(), `"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`)).WriteTo(w)
}

// pdfCanvas writes text in the one code page that its fonts are embedded with.
type pdfCanvas struct{ *vgpdf.Canvas }

func newPDFCanvas(height vg.Length) pdfCanvas {
	// The same figure must give the same bytes.
	fpdf.SetDefaultCreationDate(time.Unix(0, 0).UTC())
	fpdf.SetDefaultModificationDate(time.Unix(0, 0).UTC())
	fpdf.SetDefaultCatalogSort(true)
	return pdfCanvas{vgpdf.New(width, height)}
}

func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	text, _ = encoding.ReplaceUnsupported(charmap.Windows1252.NewEncoder()).String(text) // Replacing cannot fail.
	c.Canvas.FillString(face, at, text)
}

// Stack is pictures one under another, each with a heading.
type Stack []Panel

// Panel is one picture of a Stack.
type Panel struct {
	Heading string
	Picture Picture
}

const headingHeight vg.Length = 20

func (s Stack) height() (sum vg.Length) {
	for _, panel := range s {
		sum += headingHeight + panel.Picture.height()
	}
	return sum
}

func (s Stack) draw(c draw.Canvas) {
	style := lettering(11, ink, draw.XLeft, draw.YTop)
	for _, panel := range s {
		c.FillText(style, vg.Point{X: c.Min.X, Y: c.Max.Y - 3}, fitted(style, panel.Heading, c.Size().X))
		c.Max.Y -= headingHeight
		own := c
		own.Min.Y = c.Max.Y - panel.Picture.height()
		panel.Picture.draw(own)
		c.Max.Y = own.Min.Y
	}
}
