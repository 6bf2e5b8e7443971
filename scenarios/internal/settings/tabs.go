package settings

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// blameTab replaces a syntax error that a tab caused. The library reports those in several ways, some
// with no word of tabs and some on an earlier line. Tabs are allowed in places, so the one to blame is
// the first without which the error changes.
func blameTab(text string, err error) error {
	if !strings.Contains(text, "\t") {
		return err
	}
	original := syntaxError(text)
	if original == "" {
		return err
	}
	lines := strings.SplitAfter(text, "\n")
	culprit := sort.Search(len(lines), func(last int) bool {
		untabbed := strings.ReplaceAll(strings.Join(lines[:last+1], ""), "\t", " ")
		return syntaxError(untabbed+strings.Join(lines[last+1:], "")) != original
	})
	if culprit == len(lines) {
		return err
	}
	return fmt.Errorf("line %d: YAML does not allow tabs there; indent with spaces", culprit+1)
}

// syntaxError is the library's message, or empty if the text is well formed.
func syntaxError(text string) string {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		err := decoder.Decode(new(yaml.Node))
		if errors.Is(err, io.EOF) {
			return ""
		}
		if err != nil {
			return err.Error()
		}
	}
}
