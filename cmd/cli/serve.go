package cli

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/scenarios/lab"
	"github.com/fabricsim/fabricsim/topology/memory"
	"github.com/fabricsim/fabricsim/topology/units"
)

func (a *application) serveCommand() *cobra.Command {
	var config lab.Config
	var limit string
	var opens bool
	command := &cobra.Command{
		Use: "serve [FOLDER]", Short: "Try it live, in a browser", Args: cobra.MaximumNArgs(1),
		Long: `Start the lab on this machine, and print its URL. It has collectives side by side, multicast trees with parts
to fail, a GOAL editor, and what-if. Ctrl-C ends it.

It offers the scenarios and GOAL files in FOLDER, reads no file outside it, and writes none.`,
		Example: "  fabricsim serve --open\n  fabricsim serve course/ --port 8000",
		RunE: func(command *cobra.Command, args []string) error {
			if err := a.checkServe(command, config.Timeout, limit); err != nil {
				return err
			}
			if len(args) > 0 {
				config.Folder = args[0]
			}
			config.Catalog = a.options.Catalog
			config.Version = version()
			l, err := lab.Listen(config)
			if err != nil {
				return err
			}
			fmt.Fprintln(command.OutOrStdout(), l.URL())
			a.note("open that URL in a browser on this machine; Ctrl-C ends the lab")
			if opens {
				go a.openInBrowser(l.URL())
			}
			return l.Serve(command.Context())
		},
	}
	flags := command.Flags()
	flags.Uint16Var(&config.Port, "port", 0, "listen on port `N` of 127.0.0.1 (default: a free one)")
	flags.DurationVar(&config.Timeout, "timeout", 2*time.Minute, "give a request up after this `TIME`")
	flags.StringVar(&limit, "memory", "2GiB", "refuse work that needs more than this `SIZE`")
	flags.BoolVar(&opens, "open", false, "open the URL in the default browser")
	return command
}

// checkServe refuses the flags that the lab has no use for, and sets the limit on memory.
func (a *application) checkServe(command *cobra.Command, timeout time.Duration, limit string) error {
	const leastMemory = 128 * units.MiB
	for _, flag := range []string{"set", "format", "output"} {
		if command.Flags().Changed(flag) {
			return invalid("the lab's settings and results are on its page, so serve takes no --%s", flag)
		}
	}
	if timeout <= 0 {
		return invalid("--timeout %v: it must be more than zero", timeout)
	}
	bytes, err := units.ParseBytes(limit)
	if err != nil || bytes < leastMemory {
		return invalid("--memory %s: give a size of %v or more", limit, leastMemory)
	}
	variables, err := a.options.Catalog.Environment()
	for _, v := range variables {
		a.note(v.Name + " has no effect on the lab")
	}
	memory.Restrict(memory.Limit{Bytes: bytes, Source: "the lab's --memory"})
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(bytes)))
	return err
}

// openInBrowser may last as long as the browser does.
func (a *application) openInBrowser(url string) {
	browser.Stdout = a.stderr
	browser.Stderr = a.stderr
	if err := browser.OpenURL(url); err != nil {
		a.note("no browser could be started: " + err.Error())
	}
}
