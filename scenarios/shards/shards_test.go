package shards_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/shards"
)

func sweepOf(trials int) *scenarios.Document {
	d, _ := scenarios.Parse("", fmt.Sprintf("{fabric: {tree: {down: [2, 3], up: [1, 1]}}, job: {operation: permutation}, trials: %d}", trials))
	return d
}

type failer interface{ Fatal(args ...any) }

func check(t failer, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func shardText(t failer, d *scenarios.Document, shard shards.Shard) []byte {
	_, file, err := shards.Do(context.Background(), d, scenarios.Options{}, shards.Work{Shard: shard}, scenarios.Run)
	check(t, err)
	var text bytes.Buffer
	check(t, file.Write(&text))
	return text.Bytes()
}

func TestShardsShareOutEveryCaseOnce(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		d, count := sweepOf(rapid.IntRange(1, 20).Draw(t, "trials")), rapid.IntRange(1, 7).Draw(t, "shards")
		var paths []string
		for i := range count {
			paths = append(paths, filepath.Join(folder, fmt.Sprint(i)))
			check(t, os.WriteFile(paths[i], shardText(t, d, shards.Shard{Number: i + 1, Count: count}), 0o600))
		}
		whole, err := shards.Merge(rapid.Permutation(paths).Draw(t, "order"))
		check(t, err)
		got, err := shards.Restore[scenarios.Result](whole)
		check(t, err)
		// Comparing the values, and not their JSON, shows any field that a record loses.
		if want, _ := scenarios.Run(context.Background(), d, scenarios.Options{}); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v; want %+v", got, want)
		}
	})
}

// work runs a sweep with a journal, stops after so many cases, and counts those that it ran.
func work(t failer, d *scenarios.Document, journal string, stopAfter int) (answer scenarios.Answer[scenarios.Result], ran int) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	options := scenarios.Options{Workers: 1, Progress: func(more, _ int) {
		ran += more
		if ran == stopAfter {
			stop()
		}
	}}
	answer, _, err := shards.Do(ctx, d, options, shards.Work{Journal: journal}, scenarios.Run)
	if !errors.Is(err, context.Canceled) {
		check(t, err)
	}
	return answer, ran
}

func TestAJournalCutAnywhereResumes(t *testing.T) {
	d, journal := sweepOf(9), filepath.Join(t.TempDir(), "journal")
	want, _ := work(t, d, journal, -1)
	whole, err := os.ReadFile(journal)
	check(t, err)
	rapid.Check(t, func(t *rapid.T) {
		end := rapid.IntRange(0, len(whole)).Draw(t, "end")
		check(t, os.WriteFile(journal, whole[:end], 0o600))
		// A record that lacks only its line end is whole.
		kept := max(0, bytes.Count(whole[:min(end+1, len(whole))], []byte("\n"))-1)
		_, first := work(t, d, journal, 2)
		if got, second := work(t, d, journal, -1); kept+first+second != 9 || !reflect.DeepEqual(got, want) {
			t.Fatalf("after %d cases it ran %d and %d more, and gave %+v", kept, first, second, got)
		}
	})
}

func TestTheJournalOfAnotherSweepIsNotUsed(t *testing.T) {
	d, journal := sweepOf(4), filepath.Join(t.TempDir(), "journal")
	work(t, d, journal, 2)
	check(t, d.Set("seed", "2"))
	if _, ran := work(t, d, journal, -1); ran != 4 {
		t.Errorf("%d of 4 cases ran", ran)
	}
}

func TestADamagedShardIsRefused(t *testing.T) {
	text, path := string(shardText(t, sweepOf(3), shards.Shard{Number: 1, Count: 1})), filepath.Join(t.TempDir(), "shard")
	read := func(text string) error {
		check(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := shards.Read(path)
		return err
	}
	check(t, read("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n\r\n")))
	damaged := []string{text + text, strings.Replace(text, `"messages":6`, `"messages":7`, 1)}
	for end := 0; end < len(text)-1; end += 13 {
		damaged = append(damaged, text[:end])
	}
	for _, text := range damaged {
		if _, refused := errors.AsType[*scenarios.InputError](read(text)); !refused {
			t.Errorf("this is read:\n%s", text)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(shardText(f, sweepOf(3), shards.Shard{Number: 1, Count: 1}))
	f.Fuzz(func(t *testing.T, text []byte) {
		path := filepath.Join(t.TempDir(), "shard")
		check(t, os.WriteFile(path, text, 0o600))
		if whole, err := shards.Merge([]string{path}); err == nil && len(whole.Records) != whole.Cases {
			t.Errorf("%d records pass for %d cases", len(whole.Records), whole.Cases)
		}
	})
}

func ExampleDo() {
	d, _ := scenarios.Load("two-hosts")
	answer, file, _ := shards.Do(context.Background(), d, scenarios.Options{}, shards.Work{Shard: shards.Shard{Number: 1, Count: 2}}, scenarios.Run)
	fmt.Println(len(answer.Results), "of", file.Cases, "cases")
	// Output: 2 of 4 cases
}
