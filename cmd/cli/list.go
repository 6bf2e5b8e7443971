package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report"
)

func (a *application) listCommand() *cobra.Command {
	kinds := []string{"scenarios", "presets", "algorithms", "planners", "routings", "engines"}
	return a.addPictureFlags(&cobra.Command{
		Use: "list [KIND...]", Short: "List built-in scenarios, presets, algorithms, planners, routings and engines",
		Example: "  fabricsim list\n  fabricsim list presets algorithms", ValidArgs: kinds, Args: cobra.OnlyValidArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(a.overrides) > 0 {
				fmt.Fprintln(a.stderr, "note: --set has no effect on list")
			}
			entries, err := a.options.Catalog.Entries(args...)
			if err != nil {
				return err
			}
			return a.write(report.List(entries))
		},
	})
}

func (a *application) showCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show NAME", Short: "Print a built-in scenario to start from, or a preset with the source of each figure",
		Example: "  fabricsim show allreduce > mine.yaml\n  fabricsim show edr", Args: cobra.ExactArgs(1),
		ValidArgs: scenarios.BuiltIns(),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("format") {
				return invalid("show writes YAML, so it takes no --format")
			}
			text := scenarios.BuiltIn(args[0])
			if text == "" || len(a.overrides) > 0 || slices.Contains([]string{".json", ".toml"}, strings.ToLower(filepath.Ext(a.output))) {
				document, err := a.load(args)
				if err != nil {
					return err
				}
				if text, err = document.Text(a.output); err != nil {
					return err
				}
			}
			return a.emitText(text)
		},
	}
}

func (a *application) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of scenario files, for editors", Args: cobra.NoArgs,
		Example: "  fabricsim schema -o scenario.schema.json",
		RunE: func(command *cobra.Command, _ []string) error {
			if len(a.overrides) > 0 || command.Flags().Changed("format") && a.format != report.JSON {
				return invalid("schema writes JSON, and reads no scenario")
			}
			schema, err := a.options.Catalog.Schema()
			if err != nil {
				return err
			}
			return a.emit(func(w io.Writer) error {
				encoder := json.NewEncoder(w)
				encoder.SetIndent("", "  ")
				return encoder.Encode(schema)
			})
		},
	}
}
