package measure

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

var (
	objectStartPattern  = regexp.MustCompile(`^\s*\{\s*(?:["}]|$)`)
	resultsStartPattern = regexp.MustCompile(`\{(?:\s*"(?:format|results)"|$)`)
)

// findResults returns a text from where its JSON starts, without what a log put before each line.
func findResults(text string) (results string, found bool) {
	if objectStartPattern.MatchString(text) {
		return text, true
	}
	if !strings.Contains(text, `"results"`) || !strings.Contains(text, `"size_bytes"`) {
		return "", false
	}
	for number, line := range textfile.Lines(text) {
		at := resultsStartPattern.FindStringIndex(line)
		if at != nil && at[0] <= maxPrefix {
			return newPrefix(line[:at[0]]).stripped(text, number), true
		}
	}
	return "", false
}

// readResults reads the JSON of `replay` or `run`.
func (r *reader) readResults(text string) error {
	var answer struct {
		Results []struct {
			replayed
			Operation    string      `json:"operation"`
			Algorithm    string      `json:"algorithm"`
			Ranks        int         `json:"ranks"`
			RanksPerHost int         `json:"ranks_per_host"`
			GroupSize    int         `json:"group_size"`
			GroupStride  int         `json:"group_stride"`
			Size         json.Number `json:"size_bytes"`
			Status       string      `json:"status"`
			Verified     *bool       `json:"verified"`
			Seconds      float64     `json:"time_s"`
			Iterations   int         `json:"iterations"`
			Sweep        struct {
				RanksPerHost json.Number `json:"job.ranks_per_host"`
			} `json:"sweep"`
		} `json:"results"`
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&answer); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			r.line = 1 + strings.Count(text[:min(int(syntax.Offset), len(text))], "\n")
			return r.locate(err)
		}
		return fmt.Errorf("it is not the JSON of replay: %w", err)
	}
	if strings.Contains(text[decoder.InputOffset():], `"results"`) {
		return errors.New("more results follow the first JSON object; keep one to a file")
	}
	for i, result := range answer.Results {
		r.line = i + 1
		if !r.succeeded(result.Status, result.Verified == nil || *result.Verified) || !r.isSound(&result.replayed) {
			continue
		}
		p := Point{
			Operations: []string{result.Operation}, Algorithm: result.Algorithm, Seconds: result.Seconds, Iterations: max(result.Iterations, 1),
			Line: r.line, inJSON: true, Layout: Layout{Ranks: result.Ranks, RanksPerHost: result.RanksPerHost},
		}
		p.RanksPerHost = cmp.Or(p.RanksPerHost, count(result.Sweep.RanksPerHost.String()))
		result.describe(&p)
		p.Group = Group{Size: result.GroupSize, Stride: result.GroupStride}
		if p.Group != (Group{}) {
			p.Split = IsSplit
		}
		if err := r.addResult(p, result.Size); err != nil {
			return p.Locate(err)
		}
	}
	return nil
}

func (r *reader) addResult(p Point, size json.Number) (err error) {
	least := min(p.Ranks, p.RanksPerHost, p.Group.Size, p.Group.Stride)
	most := max(p.Ranks, p.Group.Size, p.Group.Stride)
	if least < 0 || most > schedule.MaxRanks {
		return fmt.Errorf("a count of ranks is outside the range from 1 to %d", schedule.MaxRanks)
	}
	if p.Size, err = units.ParseBytes(size.String()); err != nil {
		return err
	}
	return r.add(p)
}

func (r *reader) succeeded(status string, verified bool) bool {
	ok := verified && (status == "" || strings.EqualFold(status, "ok"))
	if !ok {
		r.note("results that failed or were not verified are left out")
	}
	return ok
}
