//go:build amd64 || arm64

package bytesum

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

var hasVectors = runtime.GOARCH == "arm64" || cpu.X86.HasAVX2

// addBlocks takes a size of one or more whole blocks.
//
//go:noescape
func addBlocks(into, from *byte, size int)
