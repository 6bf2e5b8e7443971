package cli

import (
	"crypto/sha256"
	"fmt"
	"os"
	"runtime/debug"
)

// release is set by the linker in release archives.
var release string

const ownModule = "github.com/fabricsim/fabricsim"

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

// program tells apart the programs that shards and journals come from. A user's own changes from build to
// build under one version, so it goes by its digest.
func program() (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == ownModule {
		return version(), nil
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	binary, err := os.ReadFile(path)
	digest := sha256.Sum256(binary)
	return fmt.Sprintf("%s %x", version(), digest[:8]), err
}
