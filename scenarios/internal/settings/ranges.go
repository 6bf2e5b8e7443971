package settings

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Limits names the numbers that `range` tags may refer to.
type Limits map[string]int64

// CheckRanges holds each number that the tree gives to the `range` tag of its field in target, into which
// the outer key has been decoded. A tag is "least..most", and each end a size or the name of a limit.
func (t Tree) CheckRanges(outer string, target Value, limits Limits) error {
	return limits.check(outer, t.under(outer), reflect.ValueOf(target), "")
}

func (l Limits) check(key string, given Value, value reflect.Value, tag string) error {
	value = reflect.Indirect(value)
	switch {
	case given == nil:
		return nil
	case value.Kind() == reflect.Slice:
		return l.checkList(key, given, value, tag)
	case tag != "":
		return l.checkNumber(key, given, value, tag)
	case value.Kind() != reflect.Struct:
		return nil
	}
	entries, _ := given.(table)
	for _, field := range Fields(value.Type()) {
		if entries[field.Key] == nil {
			continue
		}
		if err := l.check(joinKeys(key, field.Key), entries[field.Key], value.FieldByIndex(field.Index), field.Tag.Get("range")); err != nil {
			return err
		}
	}
	return nil
}

func (l Limits) checkList(key string, given Value, list reflect.Value, tag string) error {
	entries := AsList(given)
	for i := range min(list.Len(), len(entries)) {
		own := key
		if tag == "" {
			own = fmt.Sprintf("%s[%d]", key, i)
		}
		if err := l.check(own, entries[i], list.Index(i), tag); err != nil {
			return err
		}
	}
	return nil
}

func (l Limits) checkNumber(key string, given Value, value reflect.Value, tag string) error {
	first, last, _ := strings.Cut(tag, "..")
	least, most := l.number(first), l.number(last)
	number := value.Convert(reflect.TypeFor[float64]()).Float()
	if number < float64(least) || number > float64(most) {
		return OutOfRange(key, given, least, most)
	}
	return nil
}

// OutOfRange is the error of a number that is too small or too large.
func OutOfRange(key string, given Value, least, most int64) error {
	return Errorf(key, "%v is outside the range from %d to %d", given, least, most)
}

func (l Limits) number(text string) int64 {
	if limit, named := l[text]; named {
		return limit
	}
	digits, negative := strings.CutPrefix(text, "-")
	size, err := units.ParseBytes(digits)
	if err != nil {
		panic(fmt.Sprintf("a range tag has the end %q: %v", text, err))
	}
	if negative {
		return -int64(size)
	}
	return int64(size)
}
