package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/cmd/cli/internal/output"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
)

// pictures names the files that are wanted besides the results, and holds what they tell of their making.
type pictures struct {
	html, charts, trace string
	plot                report.Plot

	command *cobra.Command
	// document is nil for merged shards, which have only the text of their scenario.
	document *scenarios.Document
	scenario string
}

// addPictureFlags adds the flags of a command that has results.
func (a *application) addPictureFlags(command *cobra.Command) *cobra.Command {
	command.Flags().StringVar(&a.html, "html", "", "also write a report with charts to `FILE`, one page that works offline")
	command.Flags().StringVar(&a.charts, "charts", "", "also save each chart, as NAME-time.svg and so on, given `NAME.svg|.pdf|.png`")
	return command
}

// addPlotFlags adds the flags of a command whose results can be charted against its sweep.
func (a *application) addPlotFlags(command *cobra.Command) *cobra.Command {
	command.Flags().StringSliceVar(&a.plot.Fields, "plot", nil, "chart these `FIELDS` of the CSV, such as time,coverage")
	command.Flags().StringVar(&a.plot.Against, "against", "", "chart against `KEY`: a swept one, size, ranks or algorithm")
	return command
}

func (a *application) chartFormat() report.ChartFormat {
	return report.ChartFormat(strings.ToLower(filepath.Ext(a.charts)))
}

// checkPictures refuses flags that ask for pictures which the command cannot make.
func (a *application) checkPictures(command *cobra.Command) error {
	a.command = command
	if a.charts != "" && !slices.Contains(report.ChartFormats(), a.chartFormat()) {
		return invalid("--charts %s: the name must end in .svg, .pdf or .png", a.charts)
	}
	for _, flag := range []string{"plot", "against"} {
		if command.Flags().Changed(flag) && a.html+a.charts == "" {
			return invalid("--%s chooses a chart, so it needs --html or --charts", flag)
		}
	}
	for _, flag := range []string{"export", "shard", "sbatch"} {
		if command.Flags().Changed(flag) && a.html+a.charts+a.trace != "" {
			return invalid("--%s writes no results, so it takes no --html, --charts or --trace", flag)
		}
	}
	return nil
}

// chartPath is the file of the named chart, or empty if no charts are wanted.
func (a *application) chartPath(name string) string {
	if a.charts == "" {
		return ""
	}
	extension := filepath.Ext(a.charts)
	return strings.TrimSuffix(a.charts, extension) + "-" + name + extension
}

// illustrate writes the trace, the charts and the page that were asked for.
func (a *application) illustrate(r report.Report) (err error) {
	source := report.Source{Context: a.command.Context(), Document: a.document, Options: a.options, Plot: a.plot}
	var figures []report.Figure
	if a.html+a.charts != "" && r.Figures != nil {
		if figures, err = r.Figures(source); err != nil {
			return err
		}
	}
	if a.html != "" {
		err = a.writePage(r, figures)
	}
	if a.charts != "" && err == nil {
		err = a.writeCharts(figures)
	}
	if a.trace == "" || err != nil {
		return err
	}
	return a.to.trace.Write(func(w io.Writer) error {
		remark, err := r.Trace(source, w)
		if remark != "" {
			a.note(a.trace + ": " + remark)
		}
		return err
	})
}

func (a *application) writePage(r report.Report, figures []report.Figure) (err error) {
	p := report.Page{Report: r, Figures: figures, Title: a.command.CommandPath(), Scenario: a.scenario, Version: version()}
	for _, arg := range a.command.Flags().Args() {
		p.Title += " " + filepath.Base(arg)
	}
	notes := map[string]bool{}
	for note := range a.noted.Range {
		notes[fmt.Sprint(note)] = true
	}
	p.Notes = slices.Sorted(maps.Keys(notes))
	if a.document != nil {
		p.Description = a.document.Description()
		if p.Scenario, err = a.document.YAML(); err != nil {
			return err
		}
	}
	return a.to.page.Write(p.Write)
}

func (a *application) writeCharts(figures []report.Figure) error {
	var paths []string
	var places []*output.Destination
	counts := map[string]int{}
	for _, f := range figures {
		name := f.Name
		counts[f.Name]++
		if counts[f.Name] > 1 {
			name += fmt.Sprint("-", counts[f.Name])
		}
		to, err := a.claim(a.chartPath(name), output.Chart)
		if err != nil {
			return err
		}
		paths = append(paths, to.Name)
		places = append(places, to)
	}
	for i, f := range figures {
		if err := places[i].Write(func(w io.Writer) error { return f.Write(w, a.chartFormat()) }); err != nil {
			return err
		}
	}
	a.note("the charts are " + cmp.Or(strings.Join(paths, ", "), "none, since these results have nothing to draw"))
	return nil
}
