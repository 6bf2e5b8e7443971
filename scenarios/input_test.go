package scenarios_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

const plain = "fabric: {tree: {down: [4, 2], up: [1, 2]}}\njob: {operation: allreduce}\n"

func attempt(ctx context.Context, name, text string, settings ...string) (scenarios.Answer[scenarios.Result], error) {
	document, err := scenarios.Parse(name, text)
	for i := 0; err == nil && i < len(settings); i++ {
		key, value, _ := strings.Cut(settings[i], "=")
		err = document.Set(key, value)
	}
	if err != nil {
		return scenarios.Answer[scenarios.Result]{}, err
	}
	return scenarios.Run(ctx, document, scenarios.Options{})
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if _, badInput := errors.AsType[*scenarios.InputError](err); !badInput || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want bad input: %s", err, want)
	}
}

func TestBadSettingsNameTheKeyAndTheCause(t *testing.T) {
	for setting, want := range map[string]string{
		"fabric.link.rate=100":                    `fabric.link.rate: "100" needs a unit`,
		"fabric.link.latency=5":                   `fabric.link.latency: "5" needs a unit`,
		"fabric.link.rate=unlimited":              "finite rate",
		"fabric.lnk.rate=EDR":                     "fabric.lnk: unknown key; did you mean link?",
		"fabric.link=EDR":                         "fabric.link: expected keys under it",
		"fabric.preset=edr2":                      "did you mean edr?",
		"fabric.routing=valiant":                  "fabric.routing: unknown routing",
		"fabric.rails=0":                          "fabric.rails: 0 is outside the range",
		"fabric.tree.up=[1]":                      "down has 2 entries but up has 1",
		"fabric.tree.down=[65536, 999]":           "limit of 16777216 hosts",
		"fabric.fat_tree.radix=4":                 "fabric.fat_tree: give hosts",
		"job.sise=1":                              "job.sise: unknown key; did you mean size?",
		"job.size=1M":                             "write MB or MiB",
		"job.size=2MiB..1MiB":                     "ends before it starts",
		"job.size=[]":                             "job.size: the list is empty",
		"job.size=[8, null]":                      "empty entry",
		"job.element=3":                           "not a whole number of elements",
		"job.algorithm=rng":                       "did you mean ring?",
		"job.algorithm=two_proc":                  "unknown allreduce algorithm",
		"job.operation=":                          "job.operation: name a collective",
		"job.operation=flows":                     "job.flows: list the transfers",
		"job.ranks=9":                             "need 9 hosts, but there are 8",
		"job.ranks=0":                             "job.ranks: 0 is outside",
		"job.ranks=2.5":                           "not a whole number",
		"job.root=4294967296":                     "job.root",
		"job.hosts=1,1":                           "h1 is listed twice",
		"job.hosts=6-8":                           "no host 8",
		"job.placement=scatter":                   "choose from block, cyclic, random",
		"job.rules=absent.rules":                  "absent.rules",
		"job={operation: bcast, root: 8}":         "job.root: there is no rank 8",
		"failures=[{hosts: 5,7}]":                 "failures[0].7: unknown key",
		"failures=[{}]":                           "needs exactly one of",
		"failures={switch: s2.2}":                 "that level ends at s2.1",
		"failures={link: s1.0-s1.1}":              "no cable joins",
		"failures={random_hosts: 0.5}":            "write 0.5% or 50%",
		"failures={random_hosts: 9}":              "only 8",
		"multicast.planner=opensm":                "under the rule any-root",
		"format=2":                                "needs a newer one",
		"trials=3000000":                          "trials",
		"seed=-1":                                 "seed",
		"sweep={key: job.sze, values: [1]}":       "job.sze: unknown key",
		"sweep={key: job.size, values: []}":       "needs a key and values",
		"sweep={key: job.ranks, values: [2, 99]}": "(with job.ranks=99)",
	} {
		_, err := attempt(t.Context(), "test.yaml", plain, setting)
		refused(t, err, want)
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	bomb := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for name := 'b'; name <= 'm'; name++ {
		bomb += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 9) + "]\n"
	}
	for text, want := range map[string]string{
		"":                             "expected keys and values",
		plain + "job: {}":              "line 3",
		plain + "JOB: {}":              "given twice",
		plain + "job.operation: bcast": "job.operation: the key is given twice",
		plain + "---\n" + plain:        "second document",
		"fabric:\n\ttree: 1":           "line 2",
		"a: " + strings.Repeat("[", 50) + strings.Repeat("]", 50): "nesting",
		bomb: "alias",
		"{" + strings.Repeat("a: 1, ", 2000) + "}":     "limit of 1000 keys",
		"a: [" + strings.Repeat("1,", 2_000_000) + "]": "limit of 500000 values",
	} {
		_, err := attempt(t.Context(), "test.yaml", text)
		refused(t, err, want)
	}
	_, err := attempt(t.Context(), "test.toml", "seed = 1\n[job\n")
	refused(t, err, "test.toml: line 2")
}

func TestSpellingsOfOneScenarioAgree(t *testing.T) {
	const clean = "fabric:\n  fat_tree: {radix: 8, hosts: 24, oversubscription: 3}\n  link: {rate: 50Gb/s}\njob: {operation: allreduce, algorithm: recursive_doubling, size: 1MB}\n"
	want, folder := run(t, clean).Time, t.TempDir()
	for name, text := range map[string]string{
		"windows.yaml": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"loose.yml":    "---\n\nFabric:\n  Fat-Tree: {Radix: '8', hosts: 24.0, oversubscription: '3:1'}\n  link.rate: 50 Gbps\nJOB: {operation: AllReduce, algorithm: 3, size: 1e6}\nfailures:\n---\n",
		"tabs.json":    "{\n\t\"fabric\": {\"fat_tree\": {\"radix\": 8, \"hosts\": 24, \"oversubscription\": 3}, \"link\": {\"rate\": \"50Gb/s\"}},\n\t\"job\": {\"operation\": \"allreduce\", \"algorithm\": [\"Recursive-Doubling\"], \"size\": 1000000}\n}",
		"plain.TOML":   "[fabric]\nfat_tree = {radix = 8, hosts = 24, oversubscription = 3}\nlink.rate = '2xEDR'\n[job]\noperation = 'allreduce'\nalgorithm = 'recursive_doubling'\nsize = 1_000_000\n",
	} {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		near(t, name, results(t, builtIn(t, path))[0].Time, float64(want), 0)
	}
}

func TestSettingsWithoutEffectGetANote(t *testing.T) {
	for setting, want := range map[string]string{
		"job={operation: barrier, size: 8}":         "job.size does not apply to barrier ompi",
		"job.root=3":                                "job.root does not apply to allreduce ompi",
		"job.compute=1ms":                           "job.compute has no effect without several iterations to go between",
		"fabric.rail_policy=static":                 "fabric.rail_policy has no effect without several rails",
		"fabric.gpu.count=4":                        "fabric.gpu has no effect without buffers: gpu in a job",
		"multicast.planner=backtracking":            "multicast has no effect without an algorithm that multicasts",
		"job={operation: alltoall, algorithm: all}": "all leaves out what cannot do the job: alltoall two_proc",
	} {
		if answer, err := attempt(t.Context(), "test.yaml", plain, setting); err != nil || !slices.Equal(answer.Notes, []string{want}) {
			t.Errorf("%s: %q, %v; want %q", setting, answer.Notes, err, want)
		}
	}
}

func FuzzScenario(f *testing.F) {
	for _, seed := range []string{plain, chancy, twoLeaves, nanosecondBytes} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// A context that has ended lets all be read and checked, and nothing be run.
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := attempt(ctx, "fuzz.yaml", text)
		if _, badInput := errors.AsType[*scenarios.InputError](err); !badInput && !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
