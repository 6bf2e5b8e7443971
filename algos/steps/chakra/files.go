package chakra

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var rankFile = regexp.MustCompile(`^(.*)\.(\d{1,8})\.(?i:et(?:\.gz)?)$`)

// Files finds those of a trace, in order of rank, given their prefix, one of them, or a folder that has no other.
// Groups is the file of its process groups, or empty if there is none.
func Files(name string) (paths []string, groups string, err error) {
	folder := filepath.Dir(name)
	prefix := filepath.Base(name)
	if parts := rankFile.FindStringSubmatch(prefix); parts != nil {
		prefix = parts[1]
	}
	traces, err := tracesIn(folder)
	if traces[prefix] == nil && isFolder(name) {
		folder = name
		traces, err = tracesIn(folder)
		if len(traces) == 1 {
			prefix = slices.Collect(maps.Keys(traces))[0]
		}
	}
	switch {
	case err != nil:
		return nil, "", err
	case traces[prefix] == nil && len(traces) > 0:
		return nil, "", fmt.Errorf("there is no %s.0.et, but %s has the traces %s", name, folder, strings.Join(slices.Sorted(maps.Keys(traces)), ", "))
	case traces[prefix] == nil:
		return nil, "", fmt.Errorf("there is no %s.0.et; name the files without their .RANK.et", name)
	}
	prefixed := filepath.Join(folder, prefix)
	for rank := range len(traces[prefix]) {
		if traces[prefix][rank] == "" {
			return nil, "", fmt.Errorf("rank %d is missing: there is no %s.%[1]d.et", rank, prefixed)
		}
		paths = append(paths, filepath.Join(folder, traces[prefix][rank]))
	}
	if _, err := os.Stat(prefixed + ".json"); !errors.Is(err, fs.ErrNotExist) {
		groups = prefixed + ".json"
	}
	return paths, groups, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// tracesIn lists a folder's files by prefix and then by rank. A plain file goes before its gzipped copy.
func tracesIn(folder string) (map[string]map[int]string, error) {
	entries, err := os.ReadDir(folder)
	traces := map[string]map[int]string{}
	for _, entry := range slices.Backward(entries) {
		if parts := rankFile.FindStringSubmatch(entry.Name()); parts != nil {
			if traces[parts[1]] == nil {
				traces[parts[1]] = map[int]string{}
			}
			rank, _ := strconv.Atoi(parts[2])
			traces[parts[1]][rank] = entry.Name()
		}
	}
	return traces, err
}
