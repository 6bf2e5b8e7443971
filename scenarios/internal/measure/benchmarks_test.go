package measure_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
)

func parse(t testing.TB, text string) measure.Log {
	t.Helper()
	log, err := measure.Parse("log", text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return log
}

func briefs(t testing.TB, text string) string {
	t.Helper()
	var all []string
	for _, p := range parse(t, text).Points {
		all = append(all, brief(p))
	}
	return strings.Join(all, ", ")
}

func sample(t testing.TB, name string) string {
	path := "testdata/" + name + ".txt"
	return sampleFiles(t, path)[path]
}

func TestTheSamples(t *testing.T) {
	for name, want := range map[string]string{
		"nccl-timestamps": "allreduce 16/8 2097152 95",
		"nccl-split":      "allreduce 16/8 1073741824 22400",
		"osu-failed":      "allreduce 0/0 32 1.7",
		"osu-multi-lat":   "pingpong 0/0 8 2.1",
	} {
		if got := briefs(t, sample(t, name)); got != want {
			t.Errorf("%s gives %s; want %s", name, got, want)
		}
	}
}

func TestAVariedWindowGivesAPointForEach(t *testing.T) {
	bare := sample(t, "osu-varied-window")
	const windows = "#  1 2 4 8 16 32 64 128\n"
	// OSU itself marks the heading, and repeats the table as message rates.
	whole := strings.Replace(bare, "\n     ", "\n# Datatype: MPI_CHAR.\n#    ", 1) + "\n# Message Rate Profile\n" + windows + "1024 1.0 2.0 3.0 4.0 5.0 6.0 7.0 8.0\n"
	megabytes := []float64{4000, 7000, 9000, 10000, 11000, 11500, 12000, 12000}
	for _, text := range []string{bare, whole} {
		log := parse(t, text)
		if len(log.Points) != len(megabytes) || log.Notes != nil {
			t.Fatalf("got %+v", log)
		}
		for i, p := range log.Points {
			rate := float64(8*p.Window*1024) / p.Seconds / 1e6
			if p.Ranks != 16 || p.Window != 1<<i || p.Size != 1024 || math.Abs(rate/megabytes[i]-1) > 1e-12 {
				t.Errorf("point %d is %+v", i, p)
			}
		}
	}
}

const (
	imbAllreduce = "# Benchmarking Allreduce\n# #processes = 4\n#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec] defects\n"
	imbGroups    = "# Benchmarking Multi-Allreduce\n# ( 2 groups of 2 processes each running simultaneous )\n# Group 0: 0 1\n#\n# Group 1: 2 3\n" +
		" Group #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n0 8 9 1 3 2\n1 8 9 1 5 2\n\n0 16 9 1 7 2\n1 16 9 1 6 2\n"
)

func TestRowsThatFailedAreLeftOutWithANote(t *testing.T) {
	oldGPUs := strings.ReplaceAll(fourGPUs, "#wrong", "error")
	for _, c := range []struct{ text, kept, note string }{
		{"# OSU MPI Latency Test\n8 1.5 Pass\n16 1.6 Fail", "pingpong 2/0 8 1.5", "line 3 is left out: its data failed"},
		{"# OSU MPI Bandwidth Test\n8 9 Fail 9 9\n1000 500 Pass 9 9", "bandwidth 2/0 1000 128", "line 2 is left out: its data failed"},
		{fourGPUs + "400 100 float sum -1 5 10 15 0 6 9 9 0\n800 200 float sum -1 5 10 15 3 6 9 9 0", "allreduce 4/2 400 5", "line 7 is left out: its data failed"},
		{fourGPUs + "400 100 float sum -1 5 10 15 0 6 9 9 1e+06\n800 200 float sum -1 5 10 15 0 6 9 9 0", "allreduce 4/2 800 5", "line 6 is left out: its data failed"},
		{oldGPUs + "400 100 float sum -1 5 10 15 2e-07 6 9 9 2e-07\n800 200 float sum -1 5 10 15 1e+00 6 9 9 0e+00", "allreduce 4/2 400 5", "line 7 is left out: its data failed"},
		{imbAllreduce + "8 9 1 3 2 0.00\n16 9 1 3 2 4.00", "allreduce 4/0 8 3", "line 5 is left out: its data failed"},
		{imbAllreduce + "8 9 1 3 2 0.00\n16 time-out.; Time limit is over", "allreduce 4/0 8 3", "line 5 is left out: IMB reports time-out"},
		{strings.Replace(imbGroups, "1 16 9 1 6 2", "1 16 out-of-mem.;", 1), "allreduce 4/0 8 5", "IMB reports out-of-mem"},
	} {
		if got, notes := briefs(t, c.text), parse(t, c.text).Notes; got != c.kept || len(notes) != 1 || !strings.Contains(notes[0], c.note) {
			t.Errorf("%q gives %s and %q; want %s and %q", c.text, got, notes, c.kept, c.note)
		}
	}
}

func TestIMBsGroupsGiveTheSlowest(t *testing.T) {
	if got, want := briefs(t, imbGroups), "allreduce 4/0 8 5, allreduce 4/0 16 7"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
	if got := parse(t, imbGroups).Points[0].Group; got != (measure.Group{Size: 2, Stride: 1}) {
		t.Errorf("got %+v", got)
	}
}

// ncclAllreduce is the log of 16 ranks, with the bus bandwidth of a call on so many. describe gives a
// rank's group and host, or nothing to leave it out.
func ncclAllreduce(communicator float64, describe func(rank int) string) string {
	var text string
	for rank := range 16 {
		if description := describe(rank); description != "" {
			text += fmt.Sprintf("# Rank %d %s device %d [0x10] GPU\n", rank, description, rank%8)
		}
	}
	return text + "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n" +
		fmt.Sprintf("1000000 250000 float sum -1 10.0 100.00 %.2f 0 10.0 1 1 0", 200*(communicator-1)/communicator)
}

func in(group, host int) string { return fmt.Sprintf("Group %d Pid 1 on h%d", group, host) }

func TestSplitsBecomeASizeAndAStride(t *testing.T) {
	for name, c := range map[string]struct {
		colour func(rank int) int
		want   measure.Group
	}{
		"AND 0x7": {func(r int) int { return r & 7 }, measure.Group{Size: 2, Stride: 8}},
		"OR 0x7":  {func(r int) int { return r | 7 }, measure.Group{Size: 8, Stride: 1}},
		"MOD 4":   {func(r int) int { return r % 4 }, measure.Group{Size: 4, Stride: 4}},
		"DIV 4":   {func(r int) int { return r / 4 }, measure.Group{Size: 4, Stride: 1}},
		"AND 0x9": {func(r int) int { return r & 9 }, measure.Group{Size: 4, Stride: 2}},
		"OR 0xf":  {func(r int) int { return r | 15 }, measure.Group{}},
	} {
		size := c.want.Size
		if size == 0 {
			size = 16
		}
		p := parse(t, ncclAllreduce(float64(size), func(r int) string { return in(c.colour(r), r/8) })).Points[0]
		if p.Group != c.want || brief(p) != "allreduce 16/8 1000000 10" {
			t.Errorf("%s gives %s in %+v; want %+v", name, brief(p), p.Group, c.want)
		}
	}
}

func TestLayoutsThatNoKeyDescribesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		ncclAllreduce(4, func(r int) string { return in(r&5, r/8) }):        "no size and stride of job.group",
		ncclAllreduce(6, func(r int) string { return in(r%3, r/8) }):        "no size and stride of job.group",
		ncclAllreduce(16, func(r int) string { return in(0, max(r/4, 1)) }): "no job.ranks_per_host and job.placement",
	} {
		if _, err := measure.Parse("log", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestAListOfRanksGivesOnlyWhatItShows(t *testing.T) {
	only := func(keep func(rank int) bool) string {
		return ncclAllreduce(16, func(r int) string {
			if !keep(r) {
				return ""
			}
			return in(0, r/8)
		})
	}
	const broadcast = "# Collective test starting: broadcast_perf\n"
	for name, c := range map[string]struct{ text, want string }{
		"the first and the last": {only(func(r int) bool { return r%15 == 0 }), "16/0"},
		"the last":               {only(func(r int) bool { return r == 15 }), "16/0"},
		"all but one":            {only(func(r int) bool { return r != 3 }), "16/8"},
		"the first host":         {only(func(r int) bool { return r < 8 }), "0/0"},
		"dots after the start":   {broadcast + strings.Replace(fourGPUs, "#  size", "...\n# size", 1) + "8 2 float none 0 5 10 10 0 5 1 1 0", "0/0"},
		"one name for all hosts": {ncclAllreduce(16, func(int) string { return in(0, 0) }), "16/0"},
		"the run before":         {only(func(int) bool { return true }) + "\n# nThread 1\n" + only(func(int) bool { return false }), "0/0"},
		"OSU's run before":       {"MPI startup(): 0 7 a {0}\nMPI startup(): 1 8 a {1}\n" + strings.Repeat("# OSU MPI Allreduce Latency Test\n8 7\n", 2), "0/0"},
	} {
		points := parse(t, c.text).Points
		last := points[len(points)-1]
		if got := fmt.Sprintf("%d/%d", last.Ranks, last.RanksPerHost); got != c.want {
			t.Errorf("%s gives %s ranks in all and a host; want %s", name, got, c.want)
		}
	}
}
