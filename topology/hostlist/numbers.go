package hostlist

import (
	"cmp"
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
		entries = append(entries, entry)
		first = i + 1
	}
	return strings.Join(entries, ",")
}

// Count is the length of a list that [Numbers] or [Compress] wrote.
func Count(list string) (count int) {
	if strings.Trim(list, "0123456789,-") != "" {
		names, _ := Expand(list) // Our own lists are sound.
		return len(names)
	}
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		first, last, _ := strings.Cut(entry, "-")
		from, _ := strconv.Atoi(first)
		to, _ := strconv.Atoi(cmp.Or(last, first))
		count += to - from + 1
	}
	return count
}
