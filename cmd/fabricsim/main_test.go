package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fabricsim/fabricsim/cmd/cli"
	"github.com/fabricsim/fabricsim/scenarios"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"fabricsim": main}) }

// exits is the script command `exits STATUS ARGS...`, which runs fabricsim and checks its exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec("fabricsim", args[1:]...); err != nil {
		got = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if got != args[0] {
		ts.Fatalf("the exit status is %s; want %s", got, args[0])
	}
}

func runScripts(t *testing.T, folder string) {
	testscript.Run(t, testscript.Params{Dir: folder, Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits}})
}

func TestScripts(t *testing.T) { runScripts(t, "testdata/scripts") }

var (
	fencePattern = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	filePattern  = regexp.MustCompile(`^(?:#|//) (\S+\.\w+)\n`)
)

// TestDocs runs the manual's examples. A block that starts with a file's name in a comment is that
// file. In a console block, each command must succeed and print the lines that follow it, where a
// line of three dots stands for any lines.
func TestDocs(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	folder := t.TempDir()
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		var script, files strings.Builder
		for _, block := range fencePattern.FindAllStringSubmatch(string(text), -1) {
			if name := filePattern.FindStringSubmatch(block[2]); name != nil {
				fmt.Fprintf(&files, "-- %s --\n%s", name[1], block[2])
			} else if block[1] == "console" && !strings.HasPrefix(block[2], "$ ./") { // Those are for TestOwnPrograms.
				script.WriteString(consoleScript(block[2]))
			}
		}
		if err := os.WriteFile(filepath.Join(folder, filepath.Base(page)+".txtar"), []byte(script.String()+files.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	runScripts(t, folder)
}

func consoleScript(block string) (script string) {
	for _, example := range strings.Split("\n"+block, "\n$ ")[1:] {
		command, output, _ := strings.Cut(strings.TrimRight(example, "\n"), "\n")
		command, status, _ := strings.Cut(command, "  # exit status ")
		code, _ := strconv.Atoi(status)
		script += fmt.Sprintf("exits %d %s\n", code, strings.TrimPrefix(strings.Replace(command, "go run ./cmd/", "", 1), "fabricsim "))
		if output != "" {
			pattern := strings.ReplaceAll(regexp.QuoteMeta(output+"\n"), `\.\.\.`+"\n", `(.*\n)*`)
			script += fmt.Sprintf("stdout '\\A%s\\z'\n", strings.NewReplacer("\n", `\n`, "'", "''").Replace(pattern))
		}
	}
	return script
}

// Exit statuses.
const (
	answered = iota
	notDone
	badInput
)

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	return cli.Run(ctx, scenarios.StandardCatalog(), args, stdout, stderr)
}
