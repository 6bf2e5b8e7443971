package cli_test

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/cmd/cli"
	"github.com/fabricsim/fabricsim/scenarios"
)

func TestNewServesItsCatalogAndFurtherCommands(t *testing.T) {
	catalog := scenarios.StandardCatalog()
	catalog.Engines[0].Summary = "An engine of my own"
	for args, want := range map[string]string{"list engines": "An engine of my own", "hello": "hello"} {
		var printed strings.Builder
		root := cli.New(catalog)
		root.AddCommand(&cobra.Command{Use: "hello", Run: func(c *cobra.Command, _ []string) { c.Print("hello") }})
		root.SetOut(&printed)
		root.SetArgs(strings.Fields(args))
		if err := root.Execute(); err != nil || !strings.Contains(printed.String(), want) {
			t.Errorf("%s prints %q, %v", args, &printed, err)
		}
	}
}
