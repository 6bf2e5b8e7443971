package memory

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// addressesLeft gives what each limit of ulimit still allows. Go's runtime has taken much of them already.
func addressesLeft() map[string]uint64 {
	var all, resident, shared, text, libraries, data uint64
	pages, _ := os.ReadFile("/proc/self/statm") // Without it, nothing counts as taken.
	_, _ = fmt.Sscan(string(pages), &all, &resident, &shared, &text, &libraries, &data)
	left := map[string]uint64{}
	for _, kind := range []struct {
		source   string
		resource int
		pages    uint64
	}{{"ulimit -v", unix.RLIMIT_AS, all}, {"ulimit -d", unix.RLIMIT_DATA, data}} {
		var limit unix.Rlimit
		if unix.Getrlimit(kind.resource, &limit) == nil {
			left[kind.source] = limit.Cur - min(limit.Cur, kind.pages*uint64(os.Getpagesize()))
		}
	}
	return left
}
