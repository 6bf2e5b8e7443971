package measure_test

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
)

// brief is a point's operations, ranks, ranks per host, block and microseconds.
func brief(p measure.Point) string {
	return fmt.Sprintf("%s %d/%d %d %.5g", strings.Join(p.Operations, "|"), p.Ranks, p.RanksPerHost, p.Block(p.Operations[0], max(p.Ranks, 1)), 1e6*p.Seconds)
}

const (
	columns  = "operation,algorithm,ranks,size_bytes,time_us\n"
	fourGPUs = "#  Rank  0 Pid 1 on a device  0\n#  Rank  1 Pid 1 on a device  1\n#  Rank  2 Pid 1 on b device  0\n#  Rank  3 Pid 1 on b device  1\n" +
		"#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
	imbScatter = "# Benchmarking Reduce_scatter\n# #processes = 4\n#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n0 9 1 1 1\n64 9 1 3 2\n128 out-of-mem.; needed"
	bandwidths = "#bytes #iterations BW peak[MB/sec] BW average[MB/sec] MsgRate[Mpps]\n"
)

var samples = []struct{ text, want string }{
	{"$ srun osu_latency\n0: # OSU MPI Latency Test v7.3\n0: # Size Latency (us)\n0: 8   1,25\n2 processes killed", "pingpong 2/0 8 1.25"},
	{"# OSU MPI Bandwidth Test\n1000 500", "bandwidth 2/0 1000 128"}, // 64 kB at 500 MB/s
	{"# OSU MPI Bi-Directional Bandwidth Test\n1000 500", "bibandwidth 2/0 1000 256"},
	{"# OSU MPI Multiple Bandwidth / Message Rate Test\n# [ pairs: 4 ] [ window size: 10 ]\n1000 500 5e5", "bandwidth 8/0 1000 80"},
	{"```text\n\x1b[32m# OSU MPI Latency Test\x1b[0m\n8 \x1b[1m2\x1b[0m\n```", "pingpong 2/0 8 2"},
	{"# OSU MPI Barrier Latency Test\n# Avg Latency(us)\n 4.5", "barrier 0/0 0 4.5"},
	{"# OSU MPI_Put Latency Test\n8 1\n# OSU MPI Latency Test\n8 2\n# OSU MPI Multi-threaded Latency Test\n8 3", "pingpong 2/0 8 2"},
	{"[0] MPI startup(): 0 7 a {0}\n[0] MPI startup(): 1 8 a {1}\n# OSU MPI Reduce_scatter Latency Test\n64 7", "reduce_scatter 2/2 32 7"},
	{"# Intel (R) MPI Benchmarks 2018, MPI-1 part\n" + imbScatter, "reduce_scatter 4/0 16 3"},
	{"# Intel(R) MPI Benchmarks 2021.3, MPI-1 part\n" + imbScatter, "reduce_scatter 4/0 64 3"},
	{"RDMA_Read Latency Test\n#bytes #iterations t_min[usec] t_max[usec] t_typical[usec]\n8 1000 1 9 3", "pingpong 2/0 4 1.5"},
	{bandwidths + "2 9 4 3.81 2.000000\n2 9 4 3.81 2.000000", "bandwidth 2/0 2 256"}, // 512 messages at 2 a microsecond
	{"Send Bidirectional BW Test\n" + bandwidths + "1048576 9 1 1024.00 0.001024", "bibandwidth 2/0 1048576 1e+06"},
	{strings.ReplaceAll(bandwidths, "MB", "Gb") + "1000000 9 1 80.00", "bandwidth 2/0 1000000 51200"},
	{fourGPUs + "400 100 float sum -1 5 10 15 0 6 9 9 0", "allreduce 4/2 400 5"},
	{fourGPUs + "400 25 float sum -1 5 10 7.5 0 6 9 9 0", "reduce_scatter 4/2 100 5"},
	{fourGPUs + "400 25 float none -1 5 10 7.5 0 6 9 9 N/A", "alltoall 4/2 100 5"},
	{fourGPUs + "400 25 float none -1 5 10 7.5 N/A 6 9 9 N/A", "allgather|alltoall 4/2 100 5"},
	{fourGPUs + "400 100 float none 0a1:7:8 [0] NCCL INFO Ring 0\nb:7:8 [1] NCCL INFO Ring 1\n 5 10 10 0 6 9 9 0", "bcast 4/2 400 5"},
	{`{"results": [{"operation": "bcast", "ranks": 3, "size_bytes": 8, "status": "ok", "time_s": 2e-6, "simulated_s": 1, "verified": true},
		{"operation": "bcast", "ranks": 3, "size_bytes": 8, "time_s": 1, "verified": false}]}`, "bcast 3/0 8 2"},
	{"operation,algorithm,ranks,size_bytes,status,time_s\nbcast,ompi,3,8,ok,2e-06\nbcast,ompi,3,8,failed,0", "bcast 3/0 8 2"},
	{"Run of May;;\r\n\r\nTime (us);Ranks;Size_Bytes;OPERATION;ranks per host\r\n;;;;\r\n1.234,5;4;1.048.576;bcast;2\r\n", "bcast 4/2 1048576 1234.5"},
	{strings.ReplaceAll(columns, ",", ";") + "bcast;;4;8.0;48,725", "bcast 4/0 8 48.725"},
	{"p99 time_us," + columns + "9,bcast,,4,8,2", "bcast 4/0 8 2"},
	{columns + `bcast, binomial, 4, "1,024", "1,234.5"`, "bcast 4/0 1024 1234.5"},
}

func TestFormats(t *testing.T) {
	for _, c := range samples {
		log, err := measure.Parse("log", c.text)
		if err != nil || len(log.Points) != 1 || brief(log.Points[0]) != c.want {
			t.Errorf("%q gives %+v and %v; want %s", c.text, log.Points, err, c.want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "log: it holds no timings",
		"# OSU MPI_Put Latency Test\n8 3": "MPI_Put Latency test is left out",
		"# OSU MPI Multiple Bandwidth / Message Rate Test\n8 3 3":                                      `line 2: the bandwidth is that of all pairs, but the line "# [ pairs`,
		"# OSU MPI-CUDA Latency Test\n# Send Buffer on HOST (H) and Receive Buffer on DEVICE (D)\n8 3": "between host and GPU memory is left out",
		"# size count type cputime algbw busbw\n8 2 float 1 1 1":                                       "--report_cputime",
		"# OSU MPI Latency Test\n8 0.00":                                                               "log: line 2: the time is 0 s",
		"# OSU MPI Bandwidth Test\n8 0.00":                                                             "log: line 2: the time is +Inf s",
		fourGPUs + "400 100 float sum -1 5 10":                                                         "line 6 is left out: it has fewer cells than its heading",
		"operation,ranks,size_bytes,time_ms":                                                           "line 1: there is no column time_us",
		"operation,ranks,ranks,time_us":                                                                "the column ranks is given twice",
		columns + "\nbcast,ompi,4,8,NaN":                                                               `line 3: time_us: "NaN" is not a number`,
		columns + "bcast,ompi,4,8,-1":                                                                  "must be above zero",
		columns + "bcast,ompi,0,8,1":                                                                   "ranks: 0 is outside the range",
		columns + "bcast,ompi,4,8.5,1":                                                                 `size_bytes: "8.5" is not a whole number`,
		columns + "bcast,ompi,4,8.000,1":                                                               "could be decimal or part thousands",
		columns + `bcast,ompi,4,8,"1,234"`:                                                             "could be decimal or part thousands",
		columns + "bcast,ompi,4,8,1,5":                                                                 "it has 6 cells, but the header has 5",
		"{\n\"results\": [}":                                                                           "line 2: invalid character",
		`{"results": [{"size_bytes": 1e99}]}`:                                                          "result 1:",
	} {
		if _, err := measure.Parse("log", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v; want %q", text, err, want)
		}
	}
}

func TestATableReadsTheSameHoweverItIsSaved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		separator, end := rapid.SampledFrom([]string{",", ";", "\t"}).Draw(t, "separator"), rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end")
		times := rapid.SliceOfN(rapid.IntRange(1, 1e9), 1, 5).Draw(t, "hundredths")
		order, comma := rapid.Permutation([]int{0, 1, 2, 3}).Draw(t, "order"), separator != "," && rapid.Bool().Draw(t, "comma")
		line := func(cells ...string) string {
			return strings.Join([]string{cells[order[0]], cells[order[1]], cells[order[2]], cells[order[3]]}, separator) + end
		}
		text := rapid.SampledFrom([]string{"", end, "A title" + end}).Draw(t, "title") + line("Operation", "RANKS", "size_bytes", "time_us")
		for _, time := range times {
			cell := strconv.FormatFloat(float64(time)/100, 'f', 2, 64)
			if comma {
				cell = strings.Replace(cell, ".", ",", 1)
			}
			text += line("bcast", "4", "8", cell)
		}
		log, err := measure.Parse("log", text)
		if err != nil || len(log.Points) != len(times) {
			t.Fatalf("got %d points and %v", len(log.Points), err)
		}
		for i, p := range log.Points {
			if math.Abs(p.Seconds*1e8-float64(times[i])) > 1e-3 {
				t.Fatalf("row %d takes %g s", i, p.Seconds)
			}
		}
	})
}

const published = "../../../../shared/data/measurements/formats"

const replayColumns = "operation,ranks,size_bytes,time_s,verified,late_runs,repaired_runs,multicast_handshakes,eager_limit_bytes\n"

// Spreadsheets and pandas write counts as 3.0 or with thousands, and truth in their own ways.
func TestAReplayKeepsItsFlawsHoweverItIsSaved(t *testing.T) {
	const start = "\npingpong,2,8,1e-6,"
	for _, flawed := range []string{"FALSE,0,0,false", "0,0,0,0", "true,3.0,0,false", "true,0,3.0,false", "1,0,0,1"} {
		log := parse(t, replayColumns+start+flawed+",16384"+start+`TRUE,0.0,0.0,FALSE,"16,384"`)
		if len(log.Points) != 1 || log.Points[0].EagerLimit != 16384 || len(log.Notes) != 1 {
			t.Errorf("beside %s, the points are %+v and the notes %q", flawed, log.Points, log.Notes)
		}
	}
	for cells, want := range map[string]string{
		"FALSCH,0,0,false,1":  `line 3: verified: "FALSCH" is neither true nor false`,
		"true,some,0,false,1": `line 3: late_runs: "some" is not a whole number`,
	} {
		if _, err := measure.Parse("log", replayColumns+start+cells); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives the error %v; want %s", cells, err, want)
		}
	}
}

func TestAColumnOfStepsGoesByItsKeyOrIsNamedAsUnread(t *testing.T) {
	log := parse(t, "model.name,model.layers,job.training.tp,seq_len,step_time_s\nllama3-8b,16,2,2048,1.5")
	if got, want := log.Steps[0].Settings, map[string]string{"model.name": "llama3-8b", "model.layers": "16", "tp": "2"}; !maps.Equal(got, want) {
		t.Errorf("the settings are %v; want %v", got, want)
	}
	if len(log.Notes) != 1 || !strings.HasSuffix(log.Notes[0], "no key of job.training: seq_len") {
		t.Errorf("the notes are %q", log.Notes)
	}
}

func TestPublishedSamples(t *testing.T) {
	if _, err := os.Stat(published); err != nil {
		t.Skip("the published samples are not beside the repository")
	}
	// Each has its rows that are not empty collectives, counted in the file, and what its last row is of.
	for name, want := range map[string]string{
		"ib_send_lat_all_sizes": "23 pingpong 2/0", "ib_write_bw_all_sizes": "23 bandwidth 2/0", "perftest_lat_9col_excerpt": "1 pingpong 2/0",
		"ibping": "3 pingpong 2/0", "imb2019_allgather": "7 allgather 120/0", "imb2019_alltoall": "23 alltoall 96/0",
		"imb2019_barrier": "2 barrier 4/0", "imb2019_pingpong": "2 pingpong 4/0", "nccl_2.17_multi_test": "50 sendrecv 10/1",
		"nccl_h100_64gpu_excerpt": "5 allreduce 0/0", "nccl_new_interleaved_info": "31 allreduce 8/4", "nccl_old_allgather": "29 allgather 8/8",
		"nccl_old_allreduce": "32 allreduce 8/8", "nccl_old_alltoall": "29 alltoall 8/8", "nccl_old_broadcast": "32 bcast 8/8",
		"osu5_allreduce": "19 allreduce 0/0", "osu5_bw": "23 bandwidth 2/0", "osu5_latency": "24 pingpong 2/0", "osu7.3_bcast": "21 bcast 0/0",
		"osu7.3_reduce_full_excerpt": "11 reduce 0/0", "osu_allreduce_with_mpi_noise": "2 allreduce 8/4", "osu_alltoall_with_mpi_noise": "2 alltoall 8/4",
		"osu_barrier_with_mpi_noise": "1 barrier 8/4", "osu_bcast_with_mpi_noise": "2 bcast 8/4", "osu_bw_with_mpi_noise": "2 bandwidth 2/1",
		"osu_gather_with_mpi_noise": "2 gather 8/4", "osu_latency_with_mpi_noise": "2 pingpong 2/1", "osu_mbw_mr_with_mpi_noise": "2 bandwidth 8/4",
	} {
		log, err := measure.Read(filepath.Join(published, name+".txt"))
		if err != nil {
			t.Error(err)
		} else if got := fmt.Sprint(len(log.Points), " ", brief(log.Points[len(log.Points)-1])); !strings.HasPrefix(got, want+" ") {
			t.Errorf("%s gives %s; want %s", name, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range samples {
		f.Add(c.text)
	}
	for _, text := range sampleFiles(f, "testdata/*.txt") {
		f.Add(text)
	}
	f.Add(prefixed(imbGroups, prefixes["stacked"]))
	f.Add(prefixed(columns+"bcast,ompi,4,8,1", prefixes["Open MPI 4"]))
	f.Add(replayColumns + "pingpong,2,8,1e-6,true,0,0,false,16384")
	f.Add("model.layers;GPUs;gpu;sharding;step_time_s\n4;8;H100;full_shard;1,5")
	f.Fuzz(func(t *testing.T, text string) {
		log, err := measure.Parse("log", text)
		if (err == nil) == (len(log.Points)+len(log.Steps) == 0) {
			t.Fatalf("got %d points, %d steps and %v", len(log.Points), len(log.Steps), err)
		}
		for _, s := range log.Steps {
			if !(s.Seconds > 0) || math.IsInf(s.Seconds, 0) || s.Ranks < 0 {
				t.Fatalf("got %+v", s)
			}
		}
		for _, p := range log.Points {
			if !(p.Seconds > 0) || math.IsInf(p.Seconds, 0) || p.Size < 0 || p.Ranks < 0 || len(p.Operations) == 0 {
				t.Fatalf("got %+v", p)
			}
		}
	})
}

func ExampleParse() {
	log, _ := measure.Parse("osu_bw.txt", "# OSU MPI Bandwidth Test v7.3\n# Size  Bandwidth (MB/s)\n1000  6400.00\n")
	p := log.Points[0]
	fmt.Printf("%d messages of %v take %g s\n", p.Window, p.Size, p.Seconds)
	// Output: 64 messages of 1kB take 1e-05 s
}
