package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/topology/textfile"
)

// folder holds the only files that the lab may read. Its zero value has none.
type folder struct{ root *os.Root }

func openFolder(path string) (f folder, err error) {
	if path != "" {
		f.root, err = os.OpenRoot(filepath.Clean(path))
	}
	return f, err
}

func (f folder) close() {
	if f.root != nil {
		f.root.Close()
	}
}

// names lists its files that have one of the extensions.
func (f folder) names(extensions ...string) (names []string) {
	const most = 200
	if f.root == nil {
		return nil
	}
	entries, _ := fs.ReadDir(f.root.FS(), ".") // A folder that cannot be listed offers nothing.
	for _, entry := range entries {
		if len(names) < most && slices.Contains(extensions, strings.ToLower(filepath.Ext(entry.Name()))) && f.admit(f.path(entry.Name())) == nil {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (f folder) path(name string) string {
	if f.root == nil {
		return name
	}
	return filepath.Join(f.root.Name(), name)
}

// read gives one of the files that names has listed. It must fit into a request, to be edited.
func (f folder) read(name string) (string, error) { return textfile.Read(f.path(name), maxRequest/4) }

// confine refuses a document that names a file elsewhere.
func (f folder) confine(d *scenarios.Document) error {
	// Finding the files of a trace lists their folder, so the names come first.
	for _, list := range []func() []string{d.Names, d.Files} {
		for _, path := range list() {
			if err := f.admit(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// admit passes a plain file or a folder within, and a name within that has neither.
func (f folder) admit(path string) error {
	if f.root == nil {
		return fmt.Errorf("%s: the lab was given no folder, so it reads no files; start it as 'fabricsim serve FOLDER'", path)
	}
	outside := fmt.Errorf("%s: the lab reads only plain files within %s, named from there", path, f.root.Name())
	name, err := filepath.Rel(f.root.Name(), path)
	// The system follows a link before the ".." after it, so a path must have none left.
	if err != nil || path != filepath.Clean(path) || name == "." {
		return outside
	}
	info, err := f.root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(name) || err == nil && (info.Mode().IsRegular() || info.IsDir()) {
		return nil
	}
	return outside
}
