package report

import (
	"encoding/json"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
)

type entry = catalog.Entry

// List presents what a user can name.
func List(entries []entry) Report {
	columns := []column[entry]{
		{"kind", func(e *entry) string { return e.Kind }},
		{"operation", func(e *entry) string { return e.Operation }},
		{"name", func(e *entry) string { return e.Name }},
		{"number", func(e *entry) string { return onlyIf(e.Number > 0, whole(e.Number)) }},
		{"summary", func(e *entry) string { return e.Summary }},
	}
	return Report{
		Blocks: func() (blocks []Block) {
			for rest := entries; len(rest) > 0; {
				kind := rest[0].Kind
				end := slices.IndexFunc(append(slices.Clip(rest), entry{}), func(e entry) bool { return e.Kind != kind })
				table := tabulate(rest[:end], columns[1:]...)
				table.Header[1] = kind
				blocks = append(blocks, Block{Table: table.withoutEmptyColumns()})
				rest = rest[end:]
			}
			return blocks
		},
		Records: func() Table { return tabulate(entries, columns...) },
		Encode: func(e *json.Encoder) error {
			return e.Encode(scenarios.Answer[entry]{Format: scenarios.Format, Results: entries})
		},
	}
}
