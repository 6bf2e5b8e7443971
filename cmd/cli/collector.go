package cli

import (
	"runtime/debug"

	"github.com/fabricsim/fabricsim/topology/memory"
)

// ballast spaces out garbage collections, which a small heap would run thousands of times a second in
// a sweep of small cases. It is never touched, so it takes no real memory.
var ballast []byte //nolint:unused // Being reachable is its use.

// tuneCollector suits garbage collection to the work, and has it keep the heap within the process's limit.
func tuneCollector() {
	ballast = make([]byte, 16<<20)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(memory.Available().Bytes)))
}
