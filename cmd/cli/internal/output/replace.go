package output

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

var errReadOnly = errors.New("it is read-only")

// checkReplaceable refuses a file that is read-only or of another kind. A rename would heed neither.
func checkReplaceable(path string, kind Kind) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// The superuser can open any file, but did not mean to replace this one.
	if info.Mode().Perm()&0o222 == 0 {
		return errReadOnly
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return errReadOnly
	}
	if err := file.Close(); err != nil || info.Size() == 0 || kind == nil {
		return err
	}
	return kind(path)
}

// createBeside makes a new file in the folder of path, with the permissions that the umask gives.
func createBeside(path string) (*os.File, error) {
	name := filepath.Join(filepath.Dir(path), ".fabricsim-"+rand.Text())
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func replace(path string, render func(io.Writer) error) error {
	draft, err := createBeside(path)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(fill(draft, path, render), draft.Close()); err != nil {
		return err
	}
	return atomic.ReplaceFile(draft.Name(), path)
}

func fill(draft *os.File, path string, render func(io.Writer) error) error {
	if old, absent := os.Stat(path); absent == nil {
		if err := draft.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	if err := buffered(draft, render); err != nil {
		return err
	}
	return draft.Sync()
}
