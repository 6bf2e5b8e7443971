package shards

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Extension ends the names of the files that an [Array] writes.
const Extension = ".shard"

// Array is a sweep as a Slurm job array.
type Array struct {
	// Program is run in Folder, with Arguments and the flags of each shard.
	Program, Folder string
	Arguments       []string
	// Scenario is empty if the arguments make it up.
	Scenario string
	// Shards is the number of tasks, and Results the folder for their files.
	Shards  int
	Results string
	// CPUs is the number that each task asks for. Zero leaves that to sbatch.
	CPUs int
}

// Script is the text to give to sbatch. The user's text stands only in quoted words, each on one line,
// so that neither the shell nor sbatch can take it for more.
func (a Array) Script() (string, error) {
	var unquotable error
	quote := func(words ...string) string {
		quoted := make([]string, len(words))
		for i, word := range words {
			var err error
			if quoted[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
				unquotable = fmt.Errorf("%q cannot stand in a script: %w", word, err)
			}
		}
		return strings.Join(quoted, " ")
	}
	var cpus, scenario string
	if a.CPUs > 0 {
		cpus = fmt.Sprintf("#SBATCH --cpus-per-task=%d\n", a.CPUs)
	}
	if a.Scenario != "" {
		scenario = " -- " + quote(a.Scenario)
	}
	return fmt.Sprintf(script, a.Shards, cpus, quote(a.Folder), quote(a.Results), quote(a.Program), quote(a.Arguments...), Extension, scenario), unquotable
}

const script = `#!/bin/bash
#SBATCH --job-name=fabricsim
#SBATCH --array=1-%[1]d
#SBATCH --requeue
%[2]s
# Submit this again after a failure or a time limit: finished cases are not run again.
# When all tasks have ended: fabricsim merge %[4]s
set -eu
cd -- %[3]s
mkdir -p -- %[4]s
exec %[5]s %[6]s \
    --shard="$SLURM_ARRAY_TASK_ID/%[1]d" --workers="${SLURM_CPUS_PER_TASK:-1}" \
    --output=%[4]s/"$SLURM_ARRAY_TASK_ID%[7]s"%[8]s
`
