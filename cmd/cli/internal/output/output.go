// Package output writes a command's outputs so that nothing is lost: never over an input or over each
// other, to a file in one step, and to a stream by appending.
package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdout is the name of the standard output.
const Stdout = "-"

// Files knows what one command reads and writes.
type Files struct {
	Stdout, Stderr io.Writer
	inputs         []string
	outputs        []*Destination
}

// Destination is a place that an output may be written to.
type Destination struct {
	// Name is as the user gave it.
	Name string
	// path has no links in it. It is empty if the destination is one of the command's own streams.
	path     string
	own      io.Writer
	isStream bool
}

// IsFile reports whether the destination is replaced in one step. Anything else is appended to.
func (d *Destination) IsFile() bool { return !d.isStream }

// Reads lists files that no later output may replace.
func (f *Files) Reads(paths ...string) { f.inputs = append(f.inputs, paths...) }

// Claim checks that an output of a kind can go to the named place, so that a long run does not end in a refusal.
func (f *Files) Claim(name string, kind Kind) (*Destination, error) {
	d, err := f.locate(name)
	if err == nil {
		err = f.check(d, kind)
	}
	if pathError, wraps := errors.AsType[*fs.PathError](err); wraps {
		err = pathError.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", name, err)
	}
	f.outputs = append(f.outputs, d)
	return d, nil
}

func (f *Files) locate(name string) (*Destination, error) {
	if name == Stdout {
		return &Destination{Name: name, own: f.Stdout, isStream: true}, nil
	}
	info, err := os.Stat(name)
	exists := err == nil
	if !exists && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if exists && info.IsDir() {
		return nil, errors.New("it is a folder")
	}
	if exists && info.Mode().Type() == fs.ModeDevice {
		return nil, errors.New("it is a disk")
	}
	for _, own := range []io.Writer{f.Stdout, f.Stderr} {
		if exists && isOpenAs(own, info) {
			return &Destination{Name: name, own: own, isStream: true}, nil
		}
	}
	path, isDescriptor, err := resolve(name)
	return &Destination{Name: name, path: path, isStream: isDescriptor || exists && !info.Mode().IsRegular()}, err
}

func isOpenAs(w io.Writer, info fs.FileInfo) bool {
	file, isFile := w.(*os.File)
	if !isFile {
		return false
	}
	open, err := file.Stat()
	return err == nil && os.SameFile(open, info)
}

// resolve follows links, also to a file that is yet to be made. It stops at a descriptor such as
// /dev/fd/3, whose file is open and so must not be replaced.
func resolve(name string) (path string, isDescriptor bool, err error) {
	for {
		folder, base := filepath.Split(name)
		folder, err = filepath.EvalSymlinks(folder + ".")
		if err != nil {
			return "", false, err
		}
		path, err = filepath.Abs(filepath.Join(folder, base))
		if err != nil || isDescriptorFolder(filepath.Dir(path)) {
			return path, true, err
		}
		target, notLink := os.Readlink(path)
		if notLink != nil {
			return path, false, nil
		}
		name = target
		if !filepath.IsAbs(target) {
			name = folder + string(filepath.Separator) + target
		}
	}
}

func isDescriptorFolder(folder string) bool {
	return folder == "/dev/fd" || strings.HasPrefix(folder, "/proc/") && filepath.Base(folder) == "fd"
}

func (f *Files) check(d *Destination, kind Kind) error {
	if i := slices.IndexFunc(f.inputs, d.isRegularFile); i >= 0 {
		return fmt.Errorf("it would replace %s, which is an input of this command", f.inputs[i])
	}
	if slices.ContainsFunc(f.outputs, d.collidesWith) {
		return errors.New("it is named twice; give each output a place of its own")
	}
	if d.isStream {
		return nil
	}
	if err := checkReplaceable(d.path, kind); err != nil {
		return err
	}
	probe, err := createBeside(d.path)
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// isRegularFile reports whether the destination is the named file, by any path or link.
func (d *Destination) isRegularFile(name string) bool {
	other, err := os.Stat(name)
	if err != nil || !other.Mode().IsRegular() {
		return false
	}
	if d.own != nil {
		return isOpenAs(d.own, other)
	}
	own, err := os.Stat(d.path)
	return err == nil && os.SameFile(own, other)
}

func (d *Destination) collidesWith(other *Destination) bool {
	if d.Name == os.DevNull || other.Name == os.DevNull {
		return false
	}
	return d.own == other.own && d.path == other.path || d.isRegularFile(other.path)
}

// Write sends all that render writes to the destination. If that fails, a file is left as it was.
func (d *Destination) Write(render func(io.Writer) error) error {
	switch {
	case d.own != nil:
		return buffered(d.own, render)
	case d.IsFile():
		return replace(d.path, render)
	}
	stream, err := os.OpenFile(d.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(buffered(stream, render), stream.Close())
}

// Remove deletes the destination's file, if there is one.
func (d *Destination) Remove() error {
	if d.isStream {
		return nil
	}
	if err := os.Remove(d.Name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func buffered(w io.Writer, render func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 1<<16)
	if err := render(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
