package measure_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
)

// prefixes make what comes before the n-th line. Their clock passes midnight into a month, and its
// fractions vary in length.
var prefixes = map[string]func(n int) string{
	"srun":           fixed(" 0: "),
	"Open MPI 4":     fixed("[1,0]<stdout>:"),
	"Open MPI 5":     fixed("[prterun-box0-77@1,0]<stdout>: "),
	"Hydra":          fixed("[0] "),
	"pdsh":           fixed("gpu-07.site: "),
	"torchrun":       fixed("[rank0]:"),
	"compose":        fixed("bench-1  | "),
	"kubectl":        fixed("[pod/launcher-x7k2p/main] "),
	"Ray":            fixed("(Worker pid=12, ip=10.0.0.1) "),
	"quote":          fixed("> "),
	"mpirun's clock": stamped("Mon Jan _2 15:04:05 2006<stdout>:"),
	"RFC 3339":       stamped(time.RFC3339Nano + " "),
	"Jenkins":        stamped("[2006-01-02T15:04:05.000Z] "),
	"syslog":         stamped("Jan _2 15:04:05 box0 bench[77]: "),
	"Python":         stamped("2006-01-02 15:04:05,000 - INFO - "),
	"twelve hours":   stamped("1/2/2006 3:04:05 PM "),
	"GitHub":         stamped("bench\tRun it\t2006-01-02T15:04:05.0000000Z "),
	"stacked":        func(n int) string { return stamped(time.RFC3339Nano)(n) + " stdout F node1: [1,0]<stdout>:" },
	"epoch":          func(n int) string { return fmt.Sprint(1700000000+n, " ") },
	"elapsed":        func(n int) string { return fmt.Sprintf("[%8.3f] ", 9.5+float64(n)/4) },
	"BuildKit":       func(n int) string { return fmt.Sprintf("#12 %.3f ", 9.5+float64(n)/4) },
	"line numbers":   func(n int) string { return fmt.Sprintf("%6d\t", n+8) },
}

func fixed(text string) func(int) string { return func(int) string { return text } }

func stamped(layout string) func(int) string {
	start := time.Date(2025, time.March, 31, 23, 59, 59, 0, time.UTC)
	return func(n int) string { return start.Add(time.Duration(n) * 250 * time.Millisecond).Format(layout) }
}

func prefixed(text string, prefix func(int) string) string {
	lines := strings.Split(text, "\n")
	for n := range lines {
		lines[n] = prefix(n) + lines[n]
	}
	return strings.Join(lines, "\n")
}

func sampleFiles(t testing.TB, patterns ...string) map[string]string {
	texts := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = string(text)
		}
	}
	return texts
}

func TestAPrefixChangesNothing(t *testing.T) {
	texts := sampleFiles(t, "testdata/*.txt", published+"/*.txt")
	texts["CSV"] = "algorithm,operation,ranks,size_bytes,time_us\nring,allreduce,4,8,2.5\nbinomial,bcast,4,16,3.5"
	texts["CSV with a column of its own"] = "site;operation;ranks;size_bytes;time_us\nour lab;bcast;4;8;2,5"
	texts["JSON"] = "note: 1 case\n" + `{"format":1,"results":[{"operation":"bcast","ranks":3,"size_bytes":8,"time_s":2e-6}]}`
	texts["indented JSON"] = "{\n  \"results\": [\n    {\"operation\": \"bcast\", \"ranks\": 3,\n     \"size_bytes\": 8, \"time_s\": 2e-6}\n  ]\n}"
	texts["IMB's groups"] = imbGroups
	for name, text := range texts {
		want := parse(t, text)
		for form, prefix := range prefixes {
			got, err := measure.Parse("log", prefixed(text, prefix))
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s under %s gives %d points, the notes %v and %v; want the same %d points", name, form, len(got.Points), got.Notes, err, len(want.Points))
			}
		}
	}
}

func TestARowPrintedInPiecesIsMended(t *testing.T) {
	for _, c := range []struct{ outer, inner string }{
		{"", "[1,0]<stdout>:"},
		{"", "Mon Mar  3 09:00:01 2025<stdout>:"},
		{"", "Mon Mar  3 09:00:01 2025[1,0]<stdout>:"},
		{"", "[0] "},
		{"2025-03-03T09:00:01Z ", "[1,0]<stdout>:"},
	} {
		row := strings.Join([]string{"400 25 float none -1", "  5 10 7.5 0", "  6 9 9 N/A", ""}, c.inner)
		if got := briefs(t, prefixed(fourGPUs+row, fixed(c.outer+c.inner))); got != "alltoall 4/2 100 5" {
			t.Errorf("under %q: got %s", c.outer+c.inner, got)
		}
	}
}

func TestHostsThatPrintAtOnceAreKeptApart(t *testing.T) {
	var text string
	for n, line := range []string{
		"# Rank 0 Pid 1 on HOST device 0", "# Rank 1 Pid 1 on HOST device 1",
		"# size count type redop time algbw busbw", "400 100 float sum TIME 10 10",
	} {
		for _, host := range []string{"5", "6"} {
			own := strings.NewReplacer("HOST", "node"+host, "TIME", host).Replace(line)
			text += fmt.Sprintf("09:00:0%d node%s: %s\n", n, host, own)
		}
	}
	if got, want := briefs(t, text), "allreduce 2/2 400 5, allreduce 2/2 400 6"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}

func TestOtherOutputAmidPrefixedRowsIsNoRow(t *testing.T) {
	log := parse(t, "0: # OSU MPI Latency Test\n0: 8 1.5\nElapsed: 16 2.5\n32 3.5\n# OSU MPI Latency Test\n64 4.5")
	if len(log.Points) != 2 || log.Points[1].Size != 64 || len(log.Notes) != 2 {
		t.Errorf("got %+v", log)
	}
}
