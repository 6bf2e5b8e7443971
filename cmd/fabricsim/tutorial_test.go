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

// TestResearcherTutorial builds the tutorial's module with the commands that it gives, and expects the
// output that it shows.
func TestResearcherTutorial(t *testing.T) {
	text, err := os.ReadFile("../../docs/tutorial-researcher.md")
	if err != nil {
		t.Fatal(err)
	}
	folder, blocks := t.TempDir(), map[string]string{}
	for _, block := range fencePattern.FindAllStringSubmatch(string(text), -1) {
		if name := filePattern.FindStringSubmatch(block[2]); name == nil {
			blocks[block[1]] = block[2]
		} else if err := os.WriteFile(filepath.Join(folder, name[1]), []byte(block[2]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if printed := inOwnModule(t, folder, blocks["sh"]); printed == "" || printed != blocks["text"] {
		t.Errorf("the module prints\n%s\nand the tutorial shows\n%s", printed, blocks["text"])
	}
}
