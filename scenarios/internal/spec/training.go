package spec

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/algos/steps/training"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
)

// TrainingWith lays some keys over the settings of training, which may be nil. A model's name or width replaces the whole model.
func TrainingWith(base *training.Settings, changes map[string]string) (_ *training.Settings, err error) {
	own := *cmp.Or(base, new(training.Settings))
	if changes["model.name"] != "" || changes["model.hidden"] != "" {
		own.Model = training.Model{}
	}
	// Decoding would write through these to the base.
	for _, flag := range []**bool{&own.SequenceParallel, &own.Model.Gated} {
		if *flag != nil {
			*flag = new(**flag)
		}
	}
	var tree settings.Tree
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		if tree, err = tree.With(key, changes[key]); err != nil {
			return nil, err
		}
	}
	if err := tree.Decode(&own); err != nil {
		return nil, err
	}
	return &own, tree.CheckRanges("", &own, limits)
}
