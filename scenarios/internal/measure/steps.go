package measure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Step is the measured time of a step of training. Its Point has the file, the line, the time and the ranks.
type Step struct {
	Point
	// GPU names their kind, if the file does.
	GPU string
	// Settings has what the row says of job.training, by key.
	Settings map[string]string
}

const stepTime = "step_time_s"

var (
	shapeColumns = []string{"layers", "hidden", "heads", "kv_heads", "ffn", "gated", "vocabulary", "experts", "top_k"}
	batchColumns = []string{
		"sequence", "global_batch", "micro_batch", "tp", "pp", "virtual_stages", "cp", "dp", "ep",
		"sequence_parallel", "sharding", "recomputation", "precision", "attention", "gradients",
	}
	stepTable = table{names: stepNames(), repeated: stepTime}
	// synonyms are PyTorch's words for ours.
	synonyms = strings.NewReplacer("amp_", "", "shard_grad_op", "optimizer", "full_shard", "fsdp", "no_shard", "none")
)

// stepNames lets a column go by its key too, as in model.layers or job.training.tp.
func stepNames() map[string]string {
	settings := slices.Concat([]string{"model"}, shapeColumns, batchColumns)
	names := byLetters([]string{stepTime, "gpus", "ranks", "gpu"}, settings)
	for _, column := range settings {
		for _, name := range []string{keyOf(column), "job.training." + keyOf(column), "job.training." + column} {
			names[letters(name)] = column
		}
	}
	return names
}

// keyOf is the key under job.training that a column sets.
func keyOf(column string) string {
	switch {
	case column == "model":
		return "model.name"
	case slices.Contains(shapeColumns, column):
		return "model." + column
	}
	return column
}

// findStepHeader looks for the column of step times. The results of `run` have it too, but beside sizes.
func findStepHeader(text string) (header, bool) {
	h, found := stepTable.findHeader(text, func(names []string) bool { return slices.Contains(names, stepTime) })
	_, isOther := timeTable.findHeader(text, func(names []string) bool { return slices.Contains(names, "size_bytes") })
	return h, found && !isOther
}

func (r *reader) readSteps(text string, h header) error {
	records, err := r.records(text, &h)
	if err != nil {
		return r.locate(err)
	}
	if h.unread != nil { // A setting under another name, such as seq_len, would silently be the scenario's.
		r.note("these columns are not read, since they name no key of job.training: %.200s", strings.Join(h.unread, ", "))
	}
	style := h.styleOf(records, stepTime)
	for _, row := range records {
		r.line = row.line
		step, err := row.step(style)
		if err == nil {
			err = r.check(&step.Point, len(r.steps))
		}
		if err != nil {
			return r.locate(err)
		}
		r.steps = append(r.steps, step)
	}
	return nil
}

func (r record) step(style numberStyle) (s Step, err error) {
	s = Step{GPU: r.cell("gpu"), Settings: map[string]string{}}
	if s.Seconds, err = requireCell(r, stepTime, style.decimal); err != nil {
		return s, err
	}
	for _, column := range slices.Concat(shapeColumns, batchColumns) {
		cell := synonyms.Replace(strings.ToLower(r.cell(column)))
		if number, err := whole(cell); err == nil {
			cell = fmt.Sprintf("%.0f", number)
		}
		if cell != "" {
			s.Settings[keyOf(column)] = cell
		}
	}
	// Beside a shape, the name is only a label.
	if name := r.cell("model"); name != "" && r.cell("hidden") == "" {
		s.Settings[keyOf("model")] = name
	}
	err = cmp.Or(readCell(r, "ranks", rankCount, &s.Ranks), readCell(r, "gpus", rankCount, &s.Ranks))
	return s, err
}
