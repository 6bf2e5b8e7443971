package measure

import (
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
	stepTable = table{
		known:    slices.Concat([]string{stepTime, "gpus", "ranks", "gpu", "model"}, shapeColumns, batchColumns),
		repeated: stepTime,
	}
	// synonyms are PyTorch's words for ours.
	synonyms = strings.NewReplacer("amp_", "", "shard_grad_op", "optimizer", "full_shard", "fsdp", "no_shard", "none")
)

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
	if s.Seconds, err = style.decimal(r.cell(stepTime)); err != nil {
		return s, fmt.Errorf("%s: %w", stepTime, err)
	}
	for _, column := range []string{"ranks", "gpus"} {
		if r.cell(column) != "" && err == nil {
			s.Ranks, err = r.count(column)
		}
	}
	for _, column := range slices.Concat(shapeColumns, batchColumns) {
		key, cell := column, synonyms.Replace(strings.ToLower(r.cell(column)))
		if slices.Contains(shapeColumns, column) {
			key = "model." + column
		}
		if number, notWhole := whole(cell); notWhole == nil {
			cell = fmt.Sprintf("%.0f", number)
		}
		if cell != "" {
			s.Settings[key] = cell
		}
	}
	// Beside a shape, the name is only a label.
	if name := r.cell("model"); name != "" && r.cell("hidden") == "" {
		s.Settings["model.name"] = name
	}
	return s, err
}
