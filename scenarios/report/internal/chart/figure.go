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
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Picture is something to draw across the width of a figure.
type Picture interface {
	height(width vg.Length) vg.Length
	draw(c draw.Canvas)
}

// Figure is a picture with its words.
type Figure struct {
	// Name is a short word for the kind of figure, fit for a file's name.
	Name string
	// Title is drawn above the picture. Caption is for a page to put below it.
	Title, Caption string
	Picture        Picture
	// Directory, if not nil, lets a page find the parts of a Tree.
	Directory *Directory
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
	pageWidth, phoneWidth vg.Length = 720, 310
	margin                vg.Length = 8
	titleSize, titlePitch vg.Length = 13, 16
	dotsPerInch                     = 200
)

// Write writes the figure as a file.
func (f Figure) Write(w io.Writer, format Format) error { return f.write(w, format, pageWidth) }

// Narrows reports whether it can be laid out for a phone. A fabric or a timeline is too dense for that.
func (f Figure) Narrows() bool {
	switch f.Picture.(type) {
	case Curves, Bars:
		return true
	}
	return false
}

// WriteNarrow writes it as an SVG of a phone's width, with letters of the same size.
func (f Figure) WriteNarrow(w io.Writer) error { return f.write(w, SVG, phoneWidth) }

func titleStyle() text.Style { return lettering(titleSize, ink, draw.XLeft, draw.YTop) }

// layOut gives the lines of the title, the whole height, and where the picture goes.
func (f Figure) layOut(width vg.Length) (title []string, height vg.Length, picture vg.Rectangle) {
	const mostLines = 3
	inner := width - 2*margin
	title = wrapped(titleStyle(), f.Title, inner, mostLines)
	picture.Min = vg.Point{X: margin, Y: margin}
	picture.Max = vg.Point{X: margin + inner, Y: margin + f.Picture.height(inner)}
	return title, picture.Max.Y + titlePitch*vg.Length(len(title)) + 2*margin, picture
}

func (f Figure) write(w io.Writer, format Format, width vg.Length) error {
	title, height, picture := f.layOut(width)
	var file vg.CanvasWriterTo
	switch format {
	case SVG:
		file = &svgCanvas{Canvas: vgsvg.New(width, height)}
	case PDF:
		file = newPDFCanvas(width, height)
	case PNG:
		file = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))}
	default:
		return fmt.Errorf("there is no picture format %q", format)
	}
	c := draw.New(file)
	fill(c, color.White, c.Path())
	for i, line := range title {
		c.FillText(titleStyle(), vg.Point{X: margin, Y: height - margin - titlePitch*vg.Length(i)}, line)
	}
	f.Picture.draw(draw.Canvas{Canvas: file, Rectangle: picture})
	_, err := file.WriteTo(w)
	return err
}

// svgCanvas holds each text to the width that it was laid out with, whichever font a reader has.
type svgCanvas struct {
	*vgsvg.Canvas
	widths []vg.Length
}

func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	// SVG drops the spaces around a text, and all but one in a row.
	text = strings.Join(strings.Fields(text), " ")
	c.widths = append(c.widths, face.Width(text))
	c.Canvas.FillString(face, at, text)
}

func (c *svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var plain, svg strings.Builder
	if _, err := c.Canvas.WriteTo(&plain); err != nil {
		return 0, err
	}
	// Text is escaped, so only markup can have the quote or the bracket.
	pieces := strings.Split(strings.ReplaceAll(plain.String(), `"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`), "<text ")
	svg.WriteString(pieces[0])
	for i, piece := range pieces[1:] {
		fmt.Fprintf(&svg, `<text textLength="%.2f" lengthAdjust="spacingAndGlyphs" %s`, c.widths[i], piece)
	}
	return strings.NewReader(svg.String()).WriteTo(w)
}

// pdfCanvas writes text in the one code page that its fonts are embedded with.
type pdfCanvas struct{ *vgpdf.Canvas }

func newPDFCanvas(width, height vg.Length) pdfCanvas {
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

func (s Stack) height(width vg.Length) (sum vg.Length) {
	for _, panel := range s {
		sum += headingHeight + panel.Picture.height(width)
	}
	return sum
}

func (s Stack) draw(c draw.Canvas) {
	style := lettering(11, ink, draw.XLeft, draw.YTop)
	for _, panel := range s {
		c.FillText(style, vg.Point{X: c.Min.X, Y: c.Max.Y - 3}, fitted(style, panel.Heading, c.Size().X))
		c.Max.Y -= headingHeight
		own := c
		own.Min.Y = c.Max.Y - panel.Picture.height(c.Size().X)
		panel.Picture.draw(own)
		c.Max.Y = own.Min.Y
	}
}
