package lab

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"

	"github.com/fabricsim/fabricsim/scenarios"
)

// setting is a key, and its value in YAML.
type setting = [2]string

// documentOf leaves out the settings that have no value.
func documentOf(settings ...setting) (*scenarios.Document, error) {
	return new(scenarios.Document).WithDefaults(slices.DeleteFunc(settings, func(s setting) bool { return s[1] == "" })...)
}

// flagsOf leaves them out too.
func flagsOf(settings ...setting) (words []string) {
	for _, s := range settings {
		if s[1] != "" {
			words = append(words, "--set", s[0]+"="+s[1])
		}
	}
	return words
}

// commandOf spells a whole document out, so that the command needs no file.
func commandOf(verb string, d *scenarios.Document) ([]string, error) {
	text, err := d.YAML()
	if err != nil {
		return nil, err
	}
	var file yaml.Node
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		return nil, err
	}
	var settings []setting
	for pair := range slices.Chunk(file.Content[0].Content, 2) {
		pair[1].Style = yaml.FlowStyle
		if pair[1].Tag == "!!str" {
			pair[1].Style = yaml.DoubleQuotedStyle
		}
		value, err := yaml.Marshal(pair[1])
		if err != nil {
			return nil, err
		}
		settings = append(settings, setting{pair[0].Value, strings.TrimSpace(string(value))})
	}
	return append([]string{verb}, flagsOf(settings...)...), nil
}

// quoted writes a command line for a shell.
func quoted(words []string) (string, error) {
	line := []string{"fabricsim"}
	for _, word := range words {
		safe, err := syntax.Quote(word, syntax.LangBash)
		if err != nil {
			return "", err
		}
		line = append(line, safe)
	}
	return strings.Join(line, " "), nil
}

// list writes names as YAML, each once, and leaves out those that are empty.
func list(names ...string) string {
	var entries []string
	for _, name := range distinct(names...) {
		entries = append(entries, strconv.Quote(name))
	}
	return "[" + strings.Join(entries, ", ") + "]"
}

func distinct(names ...string) []string {
	return slices.Compact(slices.DeleteFunc(names, func(name string) bool { return name == "" }))
}
