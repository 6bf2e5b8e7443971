package settings

import "strings"

// ExactlyOne finds which of some keys that exclude each other an entry gives.
func ExactlyOne[T any](entry string, choices []T, keyOf func(T) (key string, isGiven bool)) (only T, err error) {
	var keys []string
	var given []T
	for _, choice := range choices {
		key, isGiven := keyOf(choice)
		keys = append(keys, key)
		if isGiven {
			given = append(given, choice)
		}
	}
	if len(given) != 1 {
		return only, Errorf(entry, "each entry needs exactly one of %s", strings.Join(keys, ", "))
	}
	return given[0], nil
}
