package output

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// Kind says why an output must not replace the file at path, or gives nil if it may. A nil Kind
// replaces any file.
type Kind func(path string) error

// The kinds that replace only their like, since a forgotten name makes their flag take the next argument.
var (
	Page  = marked("a page", "<!doctype html", "<html")
	Trace = marked("a trace", `"traceevents"`)
	Chart = marked("a chart", "<svg", "%pdf-", "png\r\n")
)

// marked is the kind of the files that have one of the marks near their start, in any letter case.
func marked(name string, marks ...string) Kind {
	const headSize = 512
	return func(path string) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		head, err := io.ReadAll(io.LimitReader(file, headSize))
		if err != nil {
			return err
		}
		for _, mark := range marks {
			if bytes.Contains(bytes.ToLower(head), []byte(mark)) {
				return nil
			}
		}
		return fmt.Errorf("the file is there and is not %s; remove it, or give another name", name)
	}
}
