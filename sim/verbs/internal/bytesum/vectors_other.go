//go:build !amd64 && !arm64

package bytesum

const hasVectors = false

func addBlocks(_, _ *byte, _ int) {}
