package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestResearcherTutorial builds the tutorial's module with its own commands, offline, and wants the
// output that it shows.
func TestResearcherTutorial(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("there is no go on the PATH")
	}
	text, err := os.ReadFile("../../docs/tutorial-researcher.md")
	if err != nil {
		t.Fatal(err)
	}
	checkout, _ := filepath.Abs("../..")
	folder, blocks := t.TempDir(), map[string]string{}
	for _, block := range fencePattern.FindAllStringSubmatch(string(text), -1) {
		if name := filePattern.FindStringSubmatch(block[2]); name == nil {
			blocks[block[1]] = block[2]
		} else if err := os.WriteFile(filepath.Join(folder, name[1]), []byte(block[2]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var printed []byte
	for line := range strings.Lines(blocks["sh"]) {
		words, stderr := strings.Fields(line), new(strings.Builder)
		for i := range words {
			words[i] = strings.Replace(words[i], "../fabricsim", checkout, 1)
		}
		command := exec.CommandContext(t.Context(), words[0], words[1:]...)
		command.Dir, command.Stderr, command.Env = folder, stderr, append(os.Environ(), "GOFLAGS=", "GOWORK=")
		if printed, err = command.Output(); err != nil {
			t.Fatalf("%s%v\n%s", line, err, stderr)
		}
	}
	if len(printed) == 0 || string(printed) != blocks["text"] {
		t.Errorf("the module prints\n%s\nand the tutorial shows\n%s", printed, blocks["text"])
	}
}
