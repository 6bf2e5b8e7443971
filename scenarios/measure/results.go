package measure

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// readResults reads the JSON of `replay` or `run`.
func (r *reader) readResults(text string) error {
	var answer struct {
		Results []struct {
			Operation    string      `json:"operation"`
			Algorithm    string      `json:"algorithm"`
			Ranks        int         `json:"ranks"`
			RanksPerHost int         `json:"ranks_per_host"`
			Size         json.Number `json:"size_bytes"`
			Status       string      `json:"status"`
			Verified     *bool       `json:"verified"`
			Seconds      float64     `json:"time_s"`
			Iterations   int         `json:"iterations"`
		} `json:"results"`
	}
	if err := json.Unmarshal([]byte(text), &answer); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			r.line = 1 + strings.Count(text[:syntax.Offset], "\n")
			return r.locate(err)
		}
		return fmt.Errorf("it is not the JSON of replay: %w", err)
	}
	for i, result := range answer.Results {
		if r.line = i + 1; !r.succeeded(result.Status, result.Verified == nil || *result.Verified) {
			continue
		}
		p := Point{
			Operations: []string{result.Operation}, Algorithm: result.Algorithm, Seconds: result.Seconds, Iterations: max(result.Iterations, 1),
			Line: r.line, inJSON: true, Layout: Layout{Ranks: result.Ranks, RanksPerHost: result.RanksPerHost},
		}
		var err error
		if p.Ranks < 0 || p.Ranks > schedule.MaxRanks || p.RanksPerHost < 0 {
			err = fmt.Errorf("ranks is outside the range from 1 to %d", schedule.MaxRanks)
		} else if p.Size, err = units.ParseBytes(result.Size.String()); err == nil {
			err = r.add(p)
		}
		if err != nil {
			return p.Locate(err)
		}
	}
	return nil
}

func (r *reader) succeeded(status string, verified bool) bool {
	ok := verified && (status == "" || strings.EqualFold(status, "ok"))
	if !ok {
		r.note("results that failed or were not verified are left out")
	}
	return ok
}
