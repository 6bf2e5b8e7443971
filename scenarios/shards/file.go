package shards

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Format is the version of shard files and journals.
const Format = 1

// maxFileSize is the limit on a shard file, after gzip.
const maxFileSize = 4 * units.GiB

// Identity is all that decides a sweep's results.
type Identity struct {
	// Program is the version of the simulator, and Command the question that was asked.
	Program string `json:"program"`
	Command string `json:"command"`
	Flags   Flags  `json:"flags"`
	// Scenario is in YAML, and Files is a digest of the files that it reads.
	Scenario string `json:"scenario"`
	Files    string `json:"files_sha256"`
	Cases    int    `json:"cases"`
}

// Flags are the [scenarios.Options] that change results. Trial is -1 for all.
type Flags struct {
	Trial   int  `json:"trial"`
	Traffic bool `json:"traffic"`
	Links   bool `json:"links"`
	Plans   bool `json:"plans"`
}

// Header is the first line of a file.
type Header struct {
	Format int   `json:"fabricsim_shard"`
	Shard  Shard `json:"shard,omitzero"`
	Identity
}

// File holds finished cases. As text it is JSON, with the Header and then each record on a line. A
// journal has only those; a shard file ends with a checksum.
type File struct {
	Header
	Records []scenarios.Record
	Notes   []string
	// FoundJournal is set if an earlier attempt had left a journal. It is not stored.
	FoundJournal bool
}

// line is any but the first.
type line struct {
	*scenarios.Record
	Notes    []string `json:"notes,omitempty"`
	Checksum string   `json:"sha256,omitempty"`
}

// Write writes a shard file.
func (f *File) Write(w io.Writer) error {
	sum := sha256.New()
	encoder := json.NewEncoder(io.MultiWriter(w, sum))
	if err := errors.Join(encoder.Encode(f.Header), encoder.Encode(line{Notes: f.Notes})); err != nil {
		return err
	}
	for i := range f.Records {
		if err := encoder.Encode(line{Record: &f.Records[i]}); err != nil {
			return err
		}
	}
	return encoder.Encode(line{Checksum: hex.EncodeToString(sum.Sum(nil))})
}

// Read reads a shard file, which may be gzipped. It refuses one that is not whole.
func Read(path string) (*File, error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, &scenarios.InputError{Err: err}
	}
	f, err := parse(text)
	if err != nil {
		return nil, &scenarios.InputError{File: path, Err: err}
	}
	return f, nil
}

func parseHeader(text string) (h Header, rest string, err error) {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	err = json.Unmarshal([]byte(first), &h)
	switch {
	case h.Format > Format:
		return h, "", fmt.Errorf("this release reads shards of format %d; format %d needs a newer one", Format, h.Format)
	case err != nil || h.Format != Format || h.Cases < 0 || h.Cases > spec.MaxCases:
		return h, "", errors.New("it is not a shard; --shard writes those")
	}
	return h, rest, nil
}

func parse(text string) (f *File, err error) {
	f = new(File)
	if f.Header, _, err = parseHeader(text); err != nil {
		return nil, err
	}
	sum := sha256.New()
	ended := false
	for number, text := range textfile.Lines(text) {
		var l line
		switch err := json.Unmarshal([]byte(text), &l); {
		case ended:
			return nil, fmt.Errorf("line %d: there is more after the end of the shard", number)
		case err != nil:
			return nil, fmt.Errorf("line %d is damaged or cut short: %w", number, err)
		case l.Checksum != "" && l.Checksum != hex.EncodeToString(sum.Sum(nil)):
			return nil, errors.New("it has changed since it was written; run the shard again")
		}
		ended = l.Checksum != ""
		f.add(l)
		fmt.Fprintln(sum, text)
	}
	f.tidy()
	switch {
	case !ended || f.Shard.Count == 0:
		return nil, errors.New("it is unfinished or cut short; run its command again")
	case len(f.Records) != f.Shard.size(f.Cases):
		return nil, fmt.Errorf("it has %d of the %d cases of shard %v", len(f.Records), f.Shard.size(f.Cases), f.Shard)
	}
	return f, nil
}

func (f *File) add(l line) {
	if l.Record != nil && l.Case >= 0 && l.Case < f.Cases && f.Shard.owns(l.Case) {
		f.Records = append(f.Records, *l.Record)
	}
	f.Notes = append(f.Notes, l.Notes...)
}

// tidy puts records and notes in order, once each.
func (f *File) tidy() {
	slices.SortStableFunc(f.Records, func(a, b scenarios.Record) int { return cmp.Compare(a.Case, b.Case) })
	f.Records = slices.CompactFunc(f.Records, func(a, b scenarios.Record) bool { return a.Case == b.Case })
	f.Notes = slices.Compact(slices.Sorted(slices.Values(f.Notes)))
}

// Restore is the answer that a file holds. R is the result of the question that was asked.
func Restore[R any](f *File) (answer scenarios.Answer[R], err error) {
	d, err := scenarios.Parse("", f.Scenario)
	if err != nil {
		return answer, err
	}
	answer = scenarios.Answer[R]{Format: scenarios.Format, Notes: f.Notes, Incomplete: len(f.Records) < f.Shard.size(f.Cases)}
	answer.Results, err = scenarios.Restore[R](d, f.Records)
	return answer, err
}
