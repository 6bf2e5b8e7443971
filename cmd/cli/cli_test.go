package cli_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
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

func TestAnInterruptedTableSaysThatItIsIncomplete(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	catalog := scenarios.StandardCatalog()
	build := func(*algos.Job) (schedule.Schedule, error) {
		interrupt()
		return schedule.Schedule{}, ctx.Err()
	}
	catalog.Algorithms = append(catalog.Algorithms, algos.Algorithm{Operation: algos.Barrier, Name: "interrupting", Build: build})
	var printed strings.Builder
	args := []string{"run", "allreduce", "--workers=1", "--set", "job={operation: barrier, algorithm: [linear, bruck, interrupting]}"}
	if status := cli.Run(ctx, catalog, args, &printed, io.Discard); status != 1 || !strings.HasPrefix(printed.String(), "Incomplete:") {
		t.Errorf("the status is %d, and the table\n%s", status, &printed)
	}
}
