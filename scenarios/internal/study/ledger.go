package study

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// Ledger lets [Run] and [PlanMulticasts] answer some of their cases, and keeps each for [Restore].
type Ledger interface {
	// Open is called once the scenario has been checked, with the paths of the files that it reads and
	// its number of cases over all points and trials. It returns the cases to answer now, in order.
	Open(files []string, cases int) ([]int, error)
	// Keep is called for one finished case at a time, with the notes that have arisen since the last.
	Keep(record Record, notes []string) error
}

// Record is a finished case, in a form that JSON holds without loss.
type Record struct {
	Case int `json:"case"`
	// Point is its place in the sweep, and Rivals is the same for the results that summaries compare.
	Point  int    `json:"point"`
	Rivals string `json:"rivals,omitempty"`
	// Result is empty if the case is left out.
	Result json.RawMessage `json:"result,omitempty"`
}

// recordable is a result, with the fields that a Record holds apart because its JSON loses them.
type recordable interface {
	Apart() (sweep *spec.Swept, rivals *string)
}

// upgradable is a result that an earlier release stored without some of its fields.
type upgradable interface{ Upgrade() }

func apart[R any](result *R) (*spec.Swept, *string, error) {
	r, ok := any(result).(recordable)
	if !ok {
		return nil, nil, fmt.Errorf("a ledger cannot keep a %T", *result)
	}
	sweep, rivals := r.Apart()
	return sweep, rivals, nil
}

// Open finds a file that the scenario reads, and remembers it for the ledger.
func (s *Study) Open(file string) string {
	s.Remember(file, s.Path(file))
	return s.Path(file)
}

// Remember tells the ledger of a file, under a name that is the same from any folder.
func (s *Study) Remember(name, path string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.files[name] = path
}

// due lists the cases to answer now.
func (s *Study) due(cases int) ([]int, error) {
	if s.Ledger == nil {
		due := make([]int, cases)
		for i := range due {
			due[i] = i
		}
		return due, nil
	}
	var paths []string
	for _, file := range slices.Sorted(maps.Keys(s.files)) {
		paths = append(paths, s.files[file])
	}
	return s.Ledger.Open(paths, cases)
}

// keep hands the ledger a result, which is nil if its case is left out.
func keep[R any](s *Study, record Record, result *R) error {
	if s.Ledger == nil {
		return nil
	}
	if result != nil {
		bare := new(*result)
		sweep, rivals, err := apart(bare)
		if err != nil {
			return err
		}
		*sweep = nil
		record.Rivals = *rivals
		if record.Result, err = json.Marshal(bare); err != nil {
			return err
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.Ledger.Keep(record, s.Notes.Fresh())
}

// Restore turns a document's records back into results. It reads no file and builds no fabric.
func Restore[R any](d *spec.Document, records []Record) ([]R, error) {
	g, err := d.Axes()
	if err != nil {
		return nil, err
	}
	results := make([]R, 0, len(records))
	for _, record := range records {
		if record.Result == nil {
			continue
		}
		var result R
		sweep, rivals, err := apart(&result)
		if err == nil {
			err = json.Unmarshal(record.Result, &result)
		}
		if err == nil && uint(record.Point) >= uint(g.Points()) {
			err = fmt.Errorf("the sweep has no point %d", record.Point)
		}
		if err != nil {
			return nil, fmt.Errorf("case %d: %w", record.Case, err)
		}
		if stored, ages := any(&result).(upgradable); ages {
			stored.Upgrade()
		}
		*sweep = g.At(record.Point)
		*rivals = record.Rivals
		results = append(results, result)
	}
	return results, nil
}
