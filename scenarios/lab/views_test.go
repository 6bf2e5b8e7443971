package lab_test

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/lab"
)

func (r reply) expect(t testing.TB, texts ...string) {
	t.Helper()
	all := r.Error + html.UnescapeString(r.Opening+r.Details)
	for _, text := range texts {
		if !strings.Contains(all, text) {
			t.Errorf("%q is not in %.900s", text, all)
		}
	}
}

func TestEveryOperationOpensWithALesson(t *testing.T) {
	v := visit(t, lab.Config{})
	for _, operation := range v.ask().options("operation") {
		if r := v.ask("operation", operation, "ranks", "4"); r.Error != "" || r.Show.Panels[0].Clock == nil {
			t.Errorf("%s: %q, or no clock", operation, r.Error)
		}
	}
}

func TestTheLabOffersAnOwnCatalog(t *testing.T) {
	catalog := scenarios.StandardCatalog()
	own, _ := catalog.Algorithm(algos.Allreduce, "ring")
	own.Name = "mine"
	catalog.Algorithms = append(catalog.Algorithms, own)
	visit(t, lab.Config{Catalog: catalog}).ask("algorithm", "mine", "rival", "ring").expect(t, "mine and ring tie")
}

// On the ideal preset only bytes count, at 12.5 GB/s: 1.75 n against 3 n.
func TestTheSentenceNamesTheWinnerAndItsReason(t *testing.T) {
	r := visit(t, lab.Config{}).ask("algorithm", "recursive_doubling", "rival", "ring", "size", "1MB", "preset", "ideal")
	r.expect(t, "ring wins with 140us, against 240us for recursive_doubling. It spends 100us less on moving bytes, as its rounds carry 1.75 n in all, against 3 n.")
}

func TestABadStateIsRefusedByName(t *testing.T) {
	v := visit(t, lab.Config{})
	for want, state := range map[string][]string{
		"Ranks: give a whole number from 1 to 128": {"ranks", "129"},
		"Size, n: ":                        {"size", "3 parsecs"},
		`Algorithm: there is no "rnig"`:    {"algorithm", "rnig"},
		`the address has "rnaks"`:          {"rnaks", "4"},
		`there is no view "x"`:             {"view", "x"},
		`"h1}" is not a host`:              {"view", "multicast", "down", "h1}"},
		"there is no host 16":              {"view", "multicast", "later", "h16"},
		"over a lesson's limit of 128":     {"view", "schedule", "text", "num_ranks 129\n" + idleRanks(129)},
		"no whole number of spines tapers": {"view", "what-if", "scenario", "what-if", "taper", "7:1"},
	} {
		v.ask(state...).expect(t, want)
	}
}

func idleRanks(count int) (text string) {
	for rank := range count {
		text += fmt.Sprintf("rank %d { }\n", rank)
	}
	return text
}

func TestTheVerdictHasItsRankRoundAndLine(t *testing.T) {
	// Rank 0 adds the same buffer twice, on lines 9 and 11, so only the second is wrong.
	const twice = `num_ranks 2
//@ operation reduce size 8
rank 0 {
own: calc 0
//@ copy input[0:8] to output[0:8]
get: recv 8b from 1
//@ data scratch[0:8]
first requires get
first: calc 0
//@ reduce scratch[0:8] into output[0:8]
second: calc 0
//@ reduce scratch[0:8] into output[0:8]
second requires first
}
rank 1 { send 8b to 0
//@ data input[0:8]
}`
	v := visit(t, lab.Config{})
	for _, c := range []struct {
		key, value, want string
		line             int
	}{
		{"start", "early-send", "rank 1, before round 1, on line 12", 12},
		{"start", "deadlock", "rank 2, after round 1, on line 21", 21},
		{"start", "lost-sum", "rank 0, after round 2, on line 5", 5},
		{"text", twice, "rank 0, after round 1, on line 11", 11},
		{"text", "num_ranks 1\nrank 0 {\nsned 1b to 0\n}", "line 3", 3},
		{"text", strings.Replace(twice, "reduce scratch[0:8] into output[0:8]\nsecond r", "copy input[0:8] to scratch[0:8]\nsecond r", 1), "a correct reduce", 0},
		{"text", "num_ranks 2\n" + idleRanks(2), "its data is not checked", 0},
	} {
		r := v.ask("view", "schedule", c.key, c.value)
		r.expect(t, c.want)
		if r.Line != c.line {
			t.Errorf("%q is marked on line %d", c.want, r.Line)
		}
	}
}

func TestTheMulticastOpensWhereThePlannersDiffer(t *testing.T) {
	v := visit(t, lab.Config{})
	v.ask("view", "multicast").expect(t, "greedy needs 3 steps", "backtracking needs 2 steps")
	v.ask("view", "multicast", "down", "").expect(t, "Each needs 1 step")
	// Leaf 3 has lost the one spine that the rule may use.
	v.ask("view", "multicast", "rule", "broadcast-tree", "later", "h1").expect(t, "for those that it reaches", "no multicast reaches the hosts 12-14")
}

// Whatever fails, data moves only over parts that still work, and if the job ends, every live host is full.
func TestAHealingBroadcastIsDrawnAsItWent(t *testing.T) {
	v := visit(t, lab.Config{})
	part := rapid.SampledFrom([]string{"h1", "h6", "h7", "h12", "s2.0", "s2.1", "s1.1-s2.0", "s1.2-s2.0", "s1.3-s2.1"})
	rapid.Check(t, func(t *rapid.T) {
		victim := part.Draw(t, "later")
		r := v.ask("view", "multicast", "tree", "16 hosts, 4 spines", "rival", "", "later", victim,
			"down", strings.Join(slices.DeleteFunc(rapid.SliceOfN(part, 0, 2).Draw(t, "down"), func(name string) bool { return name == victim }), " "),
			"rule", rapid.SampledFrom([]string{"any-root", "table"}).Draw(t, "rule"), "heal", rapid.SampledFrom([]string{"repair", "rebuild"}).Draw(t, "heal"))
		if r.Error != "" || strings.Contains(r.Opening, "job fails") {
			t.Fatal(r.Error, r.Opening)
		}
		p := r.Show.Panels[0]
		failedAt := p.Outages[len(p.Outages)-1].At
		for _, f := range p.Clock.Flights {
			for _, leg := range p.Routes[f.Route] {
				from, to := p.Boxes[leg[0]].Part, p.Boxes[leg[1]].Part
				if slices.Contains([]string{from, to, from + "-" + to, to + "-" + from}, victim) && f.End > failedAt+1e-12 {
					t.Fatalf("%+v crosses %s, which fails at %v", f, victim, failedAt)
				}
			}
		}
		held := map[int]float64{0: 1}
		for _, change := range p.Clock.Changes {
			held[int(change[0])] = p.Marks[int(change[2])].Share
		}
		for _, b := range p.Boxes {
			if len(b.Ranks) > 0 && (held[b.Ranks[0]] == 1) == (b.Part == victim) {
				t.Fatalf("%s ends with %v of the data", b.Part, held[b.Ranks[0]])
			}
		}
	})
}

// Four hosts of a leaf send 125 MB each to the other leaf. That takes 10 ms with a spine for each, and 20 ms with two.
func TestWhatIfShowsTimeCostAndBusiestLinks(t *testing.T) {
	const text = "{fabric: {tree: {down: [4, 2], up: [1, 4]}}, job: {operation: shift, offset: 4, size: 125MB}, prices: [{switch: 100}]}"
	v := visit(t, lab.Config{})
	v.ask("view", "what-if", "text", text, "taper", "2:1").expect(t, ">10ms", ">20ms", ">600<", ">400<", ">s1.0 -> s2.0<", ">100.0%<")
	v.ask("view", "what-if", "text", text, "rate", "HDR").expect(t, ">5ms")
	v.ask("view", "what-if", "text", text, "rails", "2", "routing", "ftree").expect(t, "with rails 2, routing ftree", ">5ms")
}

func TestNoFileOutsideTheFolderIsRead(t *testing.T) {
	const dump = "SwitchName=leaf Nodes=secret[1-2]\n"
	outside := t.TempDir()
	folder := filepath.Join(outside, "course")
	for _, err := range []error{
		os.MkdirAll(filepath.Join(outside, "elsewhere"), 0o700), os.Mkdir(folder, 0o700),
		os.WriteFile(filepath.Join(outside, "topology.conf"), []byte(dump), 0o600), os.WriteFile(filepath.Join(folder, "topology.conf"), []byte(dump), 0o600),
		os.WriteFile(filepath.Join(outside, "other.yaml"), []byte("description: secret"), 0o600),
		os.WriteFile(filepath.Join(folder, "mine.yaml"), []byte("{fabric: {file: topology.conf}, job: {operation: bcast}}"), 0o600),
		os.Symlink("../topology.conf", filepath.Join(folder, "link.conf")), os.Symlink("../other.yaml", filepath.Join(folder, "link.yaml")),
		os.Symlink("../elsewhere", filepath.Join(folder, "door")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	v := visit(t, lab.Config{Folder: folder})
	v.ask("view", "what-if", "scenario", "mine.yaml").expect(t, "secret1")
	for _, name := range []string{"link.yaml", "../other.yaml"} {
		v.ask("view", "what-if", "scenario", name).expect(t, "to choose")
	}
	for _, place := range []string{
		"fabric: {file: %q}", "fabric: {tables: %q}", "fabric.nics: %q", "job: {goal: %q}", "JOB: {Rules: %q}", "job: {chakra: %q}", "job: {trace: {groups: %q}}",
		"background: [{goal: %q}]", "background: {goal: %q}", "sweep: [{key: fabric.file, values: [%q]}]", "sweep: {key: fabric, values: {file: %q}}",
		"sweep: [{key: 'background[0].goal', values: [%q]}]", "variants: [{name: a, set: {fabric.file: %q}}]", "variants: {name: a, set: {job: {goal: %q}}}",
	} {
		for _, path := range []string{"../topology.conf", filepath.Join(outside, "topology.conf"), "link.conf", "door/x", folder + "/door/../topology.conf", "."} {
			v.ask("view", "what-if", "text", fmt.Sprintf(place, path)).expect(t, "reads only plain files within")
		}
	}
	visit(t, lab.Config{}).ask("view", "what-if", "text", "fabric: {file: topology.conf}").expect(t, "given no folder")
}
