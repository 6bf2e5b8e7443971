package settings

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Field is a key of a struct.
type Field struct {
	Key string
	reflect.StructField
}

// fieldsByType spares a sweep from reading the same tags at every point.
var fieldsByType sync.Map

// Fields lists a struct's keys, with those of the structs that it squashes.
func Fields(of reflect.Type) []Field {
	if known, found := fieldsByType.Load(of); found {
		return known.([]Field)
	}
	var fields []Field
	for field := range of.Fields() {
		switch key := field.Tag.Get("key"); key {
		case "":
		case ",squash":
			for _, inner := range Fields(field.Type) {
				inner.Index = slices.Concat(field.Index, inner.Index)
				fields = append(fields, inner)
			}
		default:
			fields = append(fields, Field{key, field})
		}
	}
	fieldsByType.Store(of, fields)
	return fields
}

// FieldAt finds the field of a dotted key, or gives the zero Field. Positions in lists may be left out.
func FieldAt(of reflect.Type, key string) (field Field) {
	for part := range strings.SplitSeq(NormalKey(key), ".") {
		if _, notPosition := strconv.Atoi(part); notPosition == nil {
			continue
		}
		for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
			of = of.Elem()
		}
		if of.Kind() != reflect.Struct {
			return Field{}
		}
		index := slices.IndexFunc(Fields(of), func(f Field) bool { return f.Key == part })
		if index < 0 {
			return Field{}
		}
		field = Fields(of)[index]
		of = field.Type
	}
	return field
}

// Paths lists every dotted key under a struct that leads through no list, each before those under it.
func Paths(of reflect.Type) (paths []string) {
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct || readsText(of) {
		return nil
	}
	for _, field := range Fields(of) {
		paths = append(paths, field.Key)
		for _, inner := range Paths(field.Type) {
			paths = append(paths, field.Key+"."+inner)
		}
	}
	return paths
}
