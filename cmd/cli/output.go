package cli

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/cmd/cli/internal/output"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
)

// destinations are the places of a command's outputs. Those that are not wanted are nil.
type destinations struct {
	results, page, trace *output.Destination
}

// formatByName lets the name of the output file choose the format, unless --format does.
func (a *application) formatByName(command *cobra.Command) {
	var named report.Format
	extension := strings.TrimPrefix(filepath.Ext(a.output), ".")
	if !command.Flags().Changed("format") && named.UnmarshalText([]byte(extension)) == nil {
		a.format = named
	}
}

func (a *application) claim(name string, kind output.Kind) (*output.Destination, error) {
	if name == "" {
		return nil, nil
	}
	destination, err := a.files.Claim(name, kind)
	if err != nil {
		return nil, &scenarios.InputError{Err: err}
	}
	return destination, nil
}

// claimOutputs is called once all inputs are known, and before any long work.
func (a *application) claimOutputs() (err error) {
	if a.to.results, err = a.claim(cmp.Or(a.output, output.Stdout), a.resultsKind); err != nil {
		return err
	}
	if a.to.page, err = a.claim(a.html, output.Page); err != nil {
		return err
	}
	if a.to.trace, err = a.claim(a.trace, output.Trace); err != nil {
		return err
	}
	// The charts' names are not known yet, so one that none will have tests their folder.
	_, err = a.claim(a.chartPath(""), nil)
	return err
}

func (a *application) write(r report.Report) error {
	if err := a.emit(func(w io.Writer) error { return r.Write(w, a.format) }); err != nil {
		return err
	}
	return a.illustrate(r)
}

// emit sends what render writes to the place of the results.
func (a *application) emit(render func(io.Writer) error) error {
	if a.to.results == nil {
		if err := a.claimOutputs(); err != nil {
			return err
		}
	}
	return a.to.results.Write(render)
}

func (a *application) emitText(text string) error { return a.emit(writing(text)) }

func writing(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

// claimPartial gives the file beside the results that holds an incomplete answer.
func (a *application) claimPartial() (*output.Destination, error) {
	return a.claim(a.output+".partial", nil)
}

// writePartial writes an incomplete answer, which gets no pictures and replaces no results.
func (a *application) writePartial(r report.Report) (err error) {
	if a.html+a.charts+a.trace != "" {
		a.note("only a complete answer gets a page, charts or a trace")
	}
	to := a.to.results
	if to.IsFile() {
		if to, err = a.claimPartial(); err != nil {
			return err
		}
		a.note("the finished cases are in " + to.Name)
	}
	finished := r.Blocks
	r.Blocks = func() []report.Block {
		return append([]report.Block{{Title: "Incomplete: only these cases had finished, and any winner is only the best of them."}}, finished()...)
	}
	return to.Write(func(w io.Writer) error { return r.Write(w, a.format) })
}
