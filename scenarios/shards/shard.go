// Package shards answers a sweep in parts: on several machines, or across the deaths of a process.
// However it was cut up, the parts join to the answer of one run.
package shards

import (
	"fmt"
	"strconv"
	"strings"
)

// MaxShards is the limit on the parts of one sweep.
const MaxShards = 1_000_000

// Shard is one of Count parts, numbered from 1. The zero value is the whole sweep.
type Shard struct{ Number, Count int }

// UnmarshalText reads "3/8". Shard 0 is another name for the last, so an array may count from 0 or 1.
func (s *Shard) UnmarshalText(text []byte) error {
	first, second, _ := strings.Cut(string(text), "/")
	number, numberErr := strconv.Atoi(strings.TrimSpace(first))
	count, countErr := strconv.Atoi(strings.TrimSpace(second))
	if numberErr != nil || countErr != nil || count < 1 || count > MaxShards || number < 0 || number > count {
		return fmt.Errorf("expected i/n, such as 3/8, with i up to n and n from 1 to %d", MaxShards)
	}
	*s = Shard{(number+count-1)%count + 1, count}
	return nil
}

// MarshalText implements [encoding.TextMarshaler].
func (s Shard) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Number, s.Count)
}

// owns deals the cases out in turn. Each round starts one shard further on, so that no shard is left
// with the slowest entry of a list whose length divides Count.
func (s Shard) owns(index int) bool {
	return s.Count == 0 || (index+index/s.Count)%s.Count == s.Number-1
}

func (s Shard) cases(total int) (owned []int) {
	for index := range total {
		if s.owns(index) {
			owned = append(owned, index)
		}
	}
	return owned
}

// size is the number of cases that it owns.
func (s Shard) size(total int) int {
	count := max(s.Count, 1)
	size := total / count
	if inLastRound := (max(s.Number, 1) - 1 - size%count + count) % count; inLastRound < total%count {
		size++
	}
	return size
}
