package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// inOwnModule runs the commands of a user whose module lies beside the checkout, and returns what the last prints.
func inOwnModule(t *testing.T, folder, commands string) string {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("there is no go on the PATH")
	}
	checkout, _ := filepath.Abs("../..")
	var printed []byte
	for line := range strings.Lines(commands) {
		words := strings.Fields(line)
		for i := range words {
			words[i] = strings.Replace(words[i], "../fabricsim", checkout, 1)
		}
		var stderr strings.Builder
		command := exec.CommandContext(t.Context(), words[0], words[1:]...)
		command.Dir, command.Stderr = folder, &stderr
		command.Env = append(os.Environ(), "GOFLAGS=", "GOWORK=")
		var err error
		if printed, err = command.Output(); err != nil {
			t.Fatalf("%s%v\n%s", line, err, &stderr)
		}
	}
	return string(printed)
}

// TestOwnPrograms builds the module of each page with the commands that it gives, and expects the
// output that it shows.
func TestOwnPrograms(t *testing.T) {
	for _, page := range []string{"tutorial-researcher.md", "extending.md"} {
		text, err := os.ReadFile("../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		folder := t.TempDir()
		for _, block := range fencePattern.FindAllStringSubmatch(string(text), -1) {
			switch name := filePattern.FindStringSubmatch(block[2]); {
			case name != nil:
				if err := os.WriteFile(filepath.Join(folder, name[1]), []byte(block[2]), 0o600); err != nil {
					t.Fatal(err)
				}
			case block[1] == "sh":
				inOwnModule(t, folder, block[2])
			case block[1] == "console":
				expectSession(t, folder, block[2])
			}
		}
	}
}

func expectSession(t *testing.T, folder, session string) {
	for _, example := range strings.Split("\n"+session, "\n$ ")[1:] {
		command, shown, _ := strings.Cut(strings.TrimSpace(example), "\n")
		if printed := strings.TrimSpace(inOwnModule(t, folder, command)); shown != "" && printed != shown {
			t.Errorf("%s prints\n%s\nand the manual shows\n%s", command, printed, shown)
		}
	}
}
