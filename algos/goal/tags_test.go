package goal_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// edgeTags lie at the ends of 31 and 32 bits. The last two differ only in the top bit.
var edgeTags = []int64{0, math.MaxInt32 - 1, math.MaxInt32, math.MaxInt32 + 1, math.MaxUint32 - 1, math.MaxUint32, 4010007100, 4010007100 - 1<<31}

func oneMessage(sent, received int64) string {
	return fmt.Sprintf("num_ranks 2\nrank 0 {\nsend 8b to 1 tag %d cpu 0 nic 0\n}\nrank 1 {\nrecv 8b from 0 tag %d\n}\n", sent, received)
}

func TestATagMatchesOnlyItselfAndTheWildcard(t *testing.T) {
	for _, sent := range edgeTags {
		for _, received := range append([]int64{-1}, edgeTags...) {
			err := verify(parse(t, oneMessage(sent, received)))
			if matches := received == sent || received == -1 || received == math.MaxUint32; matches != (err == nil) {
				t.Errorf("tag %d, received as %d: %v", sent, received, err)
			}
		}
	}
}

func TestTagsAreWrittenAsTheyWereRead(t *testing.T) {
	for _, sent := range edgeTags {
		for _, received := range []int64{-1, 0, math.MaxInt32 + 1, math.MaxUint32 - 1} {
			got := write(t, nil, parse(t, oneMessage(sent, received)).Schedule())
			if !strings.Contains(got, fmt.Sprintf("to 1 tag %d ", sent)) || !strings.Contains(got, fmt.Sprintf("from 0 tag %d\n", received)) {
				t.Errorf("tags %d and %d became\n%s", sent, received, got)
			}
		}
	}
}

func TestAnySourceMayBeWrittenUnsigned(t *testing.T) {
	f := parse(t, strings.Replace(oneMessage(1, 1), "from 0", "from 4294967295", 1))
	if err := verify(f); err != nil || !f.Schedule().Wildcards {
		t.Errorf("got %v, and wildcards: %v", err, f.Schedule().Wildcards)
	}
}
