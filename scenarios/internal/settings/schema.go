package settings

import (
	"encoding"
	"reflect"
)

// Schema is a JSON Schema, for editors. It describes keys in their normal spelling.
type Schema struct {
	Dialect              string             `json:"$schema,omitempty"`
	Type                 []string           `json:"type,omitempty"`
	Enum                 []string           `json:"enum,omitempty"`
	Examples             []string           `json:"examples,omitempty"`
	Properties           map[string]*Schema `json:"properties,omitempty"`
	AdditionalProperties *bool              `json:"additionalProperties,omitempty"`
	Items                *Schema            `json:"items,omitempty"`
	AnyOf                []*Schema          `json:"anyOf,omitempty"`
}

// SchemaOf describes what Decode accepts for a type. Names gives, by dotted key, values to suggest.
func SchemaOf(of reflect.Type, names func(key string) []string) *Schema {
	schema := describe(of, "", names)
	schema.Dialect = "http://json-schema.org/draft-07/schema#"
	return schema
}

func readsText(of reflect.Type) bool {
	return reflect.PointerTo(of).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func describe(of reflect.Type, key string, names func(string) []string) *Schema {
	if readsText(of) && of.Kind() == reflect.Slice {
		return &Schema{Type: []string{"string", "number", "array"}}
	}
	if readsText(of) {
		return &Schema{Type: []string{"string", "number"}}
	}
	switch of.Kind() {
	case reflect.Pointer:
		return describe(of.Elem(), key, names)
	case reflect.Slice:
		one := describe(of.Elem(), key, names)
		return &Schema{AnyOf: []*Schema{one, {Type: []string{"array"}, Items: one}}}
	case reflect.Struct:
		schema := &Schema{Type: []string{"object"}, Properties: map[string]*Schema{}, AdditionalProperties: new(false)}
		for _, field := range Fields(of) {
			schema.Properties[field.Key] = describe(field.Type, joinKeys(key, field.Key), names)
		}
		if lone := loneKeyOf(of); lone != "" {
			return &Schema{AnyOf: []*Schema{schema.Properties[lone], schema}}
		}
		return schema
	case reflect.String:
		return &Schema{Type: []string{"string", "number"}, Enum: Choices(of), Examples: names(key)}
	case reflect.Interface, reflect.Map:
		return &Schema{}
	case reflect.Bool:
		return &Schema{Type: []string{"boolean"}}
	case reflect.Float64:
		return &Schema{Type: []string{"number"}}
	default:
		return &Schema{Type: []string{"integer"}}
	}
}
