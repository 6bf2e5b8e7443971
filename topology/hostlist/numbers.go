package hostlist

import (
	"strconv"
	"strings"
)

// Numbers writes ascending numbers as ranges, such as "0,2-4".
func Numbers[ID ~int | ~int32 | ~uint](numbers []ID) string {
	var entries []string
	for first, i := 0, 0; i < len(numbers); i++ {
		if i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			continue
		}
		entry := strconv.Itoa(int(numbers[first]))
		if i > first {
			entry += "-" + strconv.Itoa(int(numbers[i]))
		}
		entries, first = append(entries, entry), i+1
	}
	return strings.Join(entries, ",")
}
