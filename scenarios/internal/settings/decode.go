package settings

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"
)

// Decode lays the tree over the struct that target points to, whose fields have `key` tags. Fields
// that the tree does not mention keep their values. Any error is a [*KeyError].
//
// One value stands for a list of one. A string type with a Choices method takes only those.
func (t Tree) Decode(target Value) error { return t.DecodeKey("", target) }

// DecodeKey is Decode for what lies under a key.
func (t Tree) DecodeKey(outer string, target Value) error {
	value := t.under(outer)
	if value == nil {
		return nil
	}
	// Under one key, viper hands the tree over whole, with the empty entries that AllSettings drops.
	v := viper.New()
	v.Set("all", value)
	err := v.UnmarshalKey("all", target, func(c *mapstructure.DecoderConfig) {
		c.TagName = "key"
		c.WeaklyTypedInput = false
		c.ErrorUnused = true
		c.DecodeHook = mapstructure.DecodeHookFuncValue(convert)
	})
	if located, ok := errors.AsType[*mapstructure.DecodeError](err); ok {
		key := strings.TrimSuffix(joinKeys(outer, located.Name()), ".")
		if unknown, ok := errors.AsType[*KeyError](err); ok {
			return &KeyError{Key: joinKeys(key, unknown.Key), Err: unknown.Err}
		}
		return &KeyError{Key: key, Err: located.Unwrap()}
	}
	return err
}

// convert turns a value of the tree into one that fits its field exactly, or says why it cannot.
func convert(from, to reflect.Value) (Value, error) {
	value := from.Interface()
	if from.Type() == to.Type() && to.Kind() != reflect.Slice || to.Kind() == reflect.Pointer || to.Kind() == reflect.Interface {
		return value, checkFinite(value)
	}
	fresh := reflect.New(to.Type())
	if reader, ok := reflect.TypeAssert[encoding.TextUnmarshaler](fresh); ok {
		text, err := textOf(value, to.Kind() == reflect.Slice)
		if err == nil {
			err = reader.UnmarshalText([]byte(text))
		}
		return fresh.Elem().Interface(), err
	}
	if to.Kind() == reflect.Struct {
		if _, isTable := value.(table); !isTable && loneKeyOf(to.Type()) != "" {
			return table{loneKeyOf(to.Type()): value}, nil
		}
		return value, checkKeys(value, to.Type())
	}
	if to.Kind() == reflect.Slice {
		if to.CanSet() {
			to.SetZero() // Otherwise the new entries would be laid over the old.
		}
		return asList(value, to.Type().Elem())
	}
	text, err := textOf(value, false)
	if err != nil {
		return nil, err
	}
	return scalar(strings.TrimSpace(text), to.Type())
}

func checkFinite(value Value) error {
	if number, ok := value.(float64); ok && (math.IsNaN(number) || math.IsInf(number, 0)) {
		return fmt.Errorf("%v is not a finite number", number)
	}
	return nil
}

func asList(value Value, element reflect.Type) (Value, error) {
	list, isList := value.([]Value)
	if !isList {
		return []Value{value}, nil
	}
	if element.Kind() != reflect.Interface && slices.Contains(list, nil) {
		return nil, errors.New("the list has an empty entry")
	}
	return list, nil
}

// textOf spells a scalar out or, if allowed, a list of them with commas between.
func textOf(value Value, listAllowed bool) (string, error) {
	switch value := value.(type) {
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	case nil, table:
	case []Value:
		texts := make([]string, len(value))
		for i, entry := range value {
			var err error
			if texts[i], err = textOf(entry, false); err != nil {
				return "", err
			}
		}
		if listAllowed {
			return strings.Join(texts, ","), nil
		}
		return "", errors.New("expected one value, not a list; sweep tries several")
	default:
		return fmt.Sprint(value), nil
	}
	return "", errors.New("expected a plain value")
}

func scalar(text string, to reflect.Type) (Value, error) {
	var value Value
	var err error
	var expected string
	switch to.Kind() {
	case reflect.String:
		return chosen(text, to)
	case reflect.Bool:
		var known bool
		value, known = truths[strings.ToLower(text)]
		if known {
			return value, nil
		}
		return nil, fmt.Errorf("%q is neither true nor false", text)
	case reflect.Float64:
		if value, err = strconv.ParseFloat(text, 64); err == nil {
			err = checkFinite(value)
		}
		expected = "a number"
	case reflect.Uint64:
		value, err = strconv.ParseUint(text, 10, 64)
		expected = "a whole number from 0 up"
	default:
		value, err = strconv.ParseInt(text, 10, to.Bits())
		expected = "a whole number of a usable size"
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not %s", text, expected)
	}
	return value, nil
}

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func chosen(text string, to reflect.Type) (Value, error) {
	choices := Choices(to)
	if choices == nil {
		return text, nil
	}
	index, err := Find("value", text, choices)
	if err != nil {
		return nil, err
	}
	return choices[index], nil
}

// Choices lists the values of a string type that has a Choices method, and is nil for any other.
func Choices(of reflect.Type) (choices []string) {
	if method := reflect.Zero(of).MethodByName("Choices"); method.IsValid() {
		for _, choice := range method.Call(nil)[0].Seq2() {
			choices = append(choices, choice.String())
		}
	}
	return choices
}

func checkKeys(value Value, of reflect.Type) error {
	known := KeysOf(of)
	given, isTable := value.(table)
	if !isTable {
		return fmt.Errorf("expected keys under it, out of %s", strings.Join(known, ", "))
	}
	return Tree{given}.CheckKeys(known)
}

// loneKeyOf is the key, if any, whose value may stand for a whole struct.
func loneKeyOf(of reflect.Type) string {
	for _, field := range Fields(of) {
		if field.Tag.Get("stands") == "alone" {
			return field.Key
		}
	}
	return ""
}

// KeysOf lists the keys right under a struct.
func KeysOf(of reflect.Type) (keys []string) {
	for _, field := range Fields(of) {
		keys = append(keys, field.Key)
	}
	return keys
}

// CheckKeys refuses an outermost key that is not known.
func (t Tree) CheckKeys(known []string) error {
	for _, key := range slices.Sorted(maps.Keys(t.root)) {
		if !slices.Contains(known, key) {
			return Errorf(key, "unknown key; %s", hint(key, known))
		}
	}
	return nil
}
