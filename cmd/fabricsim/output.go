package main

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/fabricsim/fabricsim/cmd/fabricsim/internal/report"
)

func (a *application) write(r report.Report) error {
	if err := a.emit(func(w io.Writer) error { return r.Write(w, a.format) }); err != nil {
		return err
	}
	return a.illustrate(r)
}

// emit sends what render writes to the output file, or else to stdout.
func (a *application) emit(render func(io.Writer) error) error {
	if a.output == "" {
		return buffered(a.stdout, render)
	}
	return replaceFile(a.output, render)
}

func buffered(w io.Writer, render func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 1<<16)
	if err := render(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// checkWritable fails now, and not after a long run, if a file cannot be put at path.
func checkWritable(path string) error {
	if path == "" {
		return nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return invalid("cannot write %s: it is not a regular file", path)
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".fabricsim")
	if err != nil {
		return invalid("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// replaceFile puts all that render writes at path in one step, or leaves the file as it was.
func replaceFile(path string, render func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	_, absent := os.Stat(path)
	reader, writer := io.Pipe()
	rendered := make(chan error, 1)
	go func() {
		err := buffered(writer, render)
		writer.CloseWithError(err)
		rendered <- err
	}()
	err := atomic.WriteFile(path, reader)
	reader.CloseWithError(err)
	if err = cmp.Or(<-rendered, err); err == nil && errors.Is(absent, fs.ErrNotExist) {
		return os.Chmod(path, 0o644)
	}
	return err
}
