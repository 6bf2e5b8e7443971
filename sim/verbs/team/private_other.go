//go:build !unix

package team

import "io/fs"

func isPrivate(fs.FileInfo) bool { return false }
