//go:build unix

package team

import (
	"io/fs"
	"os"
	"syscall"
)

func isPrivate(file fs.FileInfo) bool {
	const others = 0o077
	details, known := file.Sys().(*syscall.Stat_t)
	return known && int(details.Uid) == os.Geteuid() && file.Mode().Perm()&others == 0
}
