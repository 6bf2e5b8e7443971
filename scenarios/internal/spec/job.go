package spec

import (
	"cmp"
	"reflect"
	"sync"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/algos/steps/chakra"
	"github.com/fabricsim/fabricsim/algos/steps/training"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Job is the workload. Each combination of its lists is a case. A key with a `uses` tag is read only
// by the algorithms that say so.
type Job struct {
	Operation    []string          `key:"operation"`
	Algorithm    []string          `key:"algorithm"`
	Size         []SizeRange       `key:"size" uses:"size"`
	Ranks        []int             `key:"ranks" range:"1..ranks"`
	RanksPerHost int               `key:"ranks_per_host" range:"1..ranks"`
	Hosts        HostList          `key:"hosts"`
	Placement    Placement         `key:"placement"`
	Root         schedule.Rank     `key:"root" range:"0..last rank" uses:"root"`
	Element      units.Bytes       `key:"element" range:"1..bytes" uses:"element"`
	Segment      units.Bytes       `key:"segment" uses:"segment"`
	Fanout       int               `key:"fanout" range:"0..ranks" uses:"fanout"`
	Offset       *int              `key:"offset" uses:"offset"`
	Flows        []Flow            `key:"flows" uses:"flows"`
	Iterations   int               `key:"iterations" range:"1..int32"`
	Compute      units.Time        `key:"compute"`
	Buffers      Buffers           `key:"buffers"`
	Protocol     schedule.Protocol `key:"protocol" uses:"protocol"`
	// Streams says when the flow engine carries NCCL's pipelines whole.
	Streams Shortcut `key:"streams" uses:"protocol"`
	// Matrix gives the blocks of an alltoallv, by sender and then receiver. Skew makes them from the size instead.
	Matrix [][]units.Bytes `key:"matrix" uses:"blocks"`
	Skew   float64         `key:"skew" range:"0..16" uses:"blocks"`
	// Barrier says whether the ranks of measured calls started their clocks as they left one. Nil leaves it to the measurements.
	Barrier *bool `key:"barrier"`
	// Lane is the virtual lane of its packets.
	Lane int `key:"lane" range:"0..last lane"`
	// OpenMPI is the major version of the library that `ompi` stands for.
	OpenMPI int `key:"ompi_version" range:"4..5" uses:"rules"`
	// Rules and Goal name files, relative to the scenario's.
	Rules string `key:"rules" names:"file" uses:"rules"`
	Goal  string `key:"goal" names:"file"`
	IO    IO     `key:"io" uses:"io"`
	// Mix makes the workload a weighted list of calls.
	Mix []Ingredient `key:"mix"`
	// Steps makes it a graph of compute and calls.
	Steps []Step `key:"steps"`
	// Training generates such a graph, and Chakra names the files of one. Trace has what those lack.
	Training *training.Settings `key:"training"`
	Chakra   string             `key:"chakra" names:"file"`
	Trace    chakra.Supplement  `key:"trace"`
	// Fold says when the calls of training are timed once, and not each time.
	Fold Shortcut `key:"fold"`
	// Jitter is the standard deviation of a graph's compute, over its mean.
	Jitter     Share       `key:"jitter" uses:"tasks"`
	Stragglers *Stragglers `key:"stragglers" uses:"tasks"`
	Grid       []int       `key:"grid" range:"1..ranks" uses:"grid"`
	// Group divides the ranks into groups, which all make the call at once.
	Group *Group `key:"group"`
}

// Sources lists the keys that make the job a graph, of which it may have one.
func (j *Job) Sources() (keys []string) {
	if j.Steps != nil {
		keys = append(keys, "steps")
	}
	if j.Training != nil {
		keys = append(keys, "training")
	}
	if j.Chakra != "" {
		keys = append(keys, "chakra")
	}
	return keys
}

// Stragglers are ranks that compute slowly: those listed, or so many at random.
type Stragglers struct {
	Ranks    []schedule.Rank `key:"ranks" range:"0..last rank"`
	Count    *Amount         `key:"count"`
	Slowdown float64         `key:"slowdown" range:"1..1000000"`
}

// Flow is one transfer of the flows pattern, between ranks.
type Flow struct {
	From *schedule.Rank `key:"from"`
	To   *schedule.Rank `key:"to"`
	Size *units.Bytes   `key:"size"`
}

// IO picks the hosts that the io pattern writes to.
type IO struct {
	Hosts     int         `key:"hosts" range:"1..hosts"`
	Placement IOPlacement `key:"placement"`
	// Shared lets I/O hosts run the ranks of jobs too.
	Shared bool `key:"shared"`
}

// Ingredient is one call in a job's mix. What it leaves out, it takes from the job.
type Ingredient struct {
	Operation []string    `key:"operation"`
	Algorithm []string    `key:"algorithm"`
	Size      []SizeRange `key:"size"`
	Ranks     []int       `key:"ranks"`
	// Weight is how often the workload makes the call. The default is once.
	Weight *float64 `key:"weight"`
}

// Group is the shape of the groups that a job's ranks are divided into.
type Group struct {
	// Size is the number of ranks in each. Zero means as many as fit.
	Size int `key:"size" range:"1..ranks"`
	// Stride is the distance between two ranks of one group. Zero means 1.
	Stride int `key:"stride" range:"1..ranks"`
}

// Block is the least number of ranks that makes whole groups.
func (g *Group) Block() int {
	if g == nil {
		return 1
	}
	return max(g.Size, 1) * max(g.Stride, 1)
}

// Among is the shape with its defaults filled in, for so many ranks.
func (g *Group) Among(ranks int) Group {
	stride := max(g.Stride, 1)
	return Group{Size: cmp.Or(g.Size, ranks/stride), Stride: stride}
}

// KeyUse is a key of a job, with what an algorithm must use for it to apply.
type KeyUse struct {
	Key     string
	Setting algos.Settings
}

// KeyUses lists the keys of a job that only some algorithms read.
var KeyUses = sync.OnceValue(func() (uses []KeyUse) {
	named := map[string]algos.Settings{
		"size": algos.UsesSize, "element": algos.UsesElement, "root": algos.UsesRoot, "segment": algos.UsesSegment, "fanout": algos.UsesFanout,
		"offset": algos.UsesOffset, "flows": algos.UsesFlows, "io": algos.UsesServers, "rules": algos.UsesRules,
		"protocol": algos.UsesProtocol, "blocks": algos.UsesBlocks, "tasks": algos.UsesTasks, "grid": algos.UsesGrid,
	}
	for _, field := range settings.Fields(reflect.TypeFor[Job]()) {
		if setting, tagged := named[field.Tag.Get("uses")]; tagged {
			uses = append(uses, KeyUse{field.Key, setting})
		}
	}
	return uses
})

// Defaults of a job.
const (
	defaultSize    = units.MiB
	defaultElement = 4
)

// Sizes lists every size of its ranges, or else the default.
func (j *Job) Sizes() (sizes []units.Bytes) {
	for _, r := range j.Size {
		sizes = append(sizes, r.Sizes()...)
	}
	return lists.OrElse(sizes, defaultSize)
}

// ElementOf is the size of an element of a message. By default it divides the message's.
func (j *Job) ElementOf(size units.Bytes) units.Bytes {
	return cmp.Or(j.Element, min(defaultElement, size&-size), defaultElement)
}
