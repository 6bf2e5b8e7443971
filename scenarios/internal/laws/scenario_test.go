package laws

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/cluster"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/sim/packet"
	"github.com/fabricsim/fabricsim/topology/units"
)

type (
	table = map[string]settings.Value
	list  = []settings.Value
)

// scenario is a scenario file that can be varied. Its methods never change it.
type scenario struct{ root table }

func (s scenario) String() string {
	text, _ := json.Marshal(s.root)
	return string(text)
}

// get gives the value at a dotted key of tables, or nil.
func (s scenario) get(key string) settings.Value {
	var at settings.Value = s.root
	for name := range strings.SplitSeq(key, ".") {
		entries, _ := at.(table)
		at = entries[name]
	}
	return at
}

func (s scenario) has(key string) bool { return s.get(key) != nil }

func (s scenario) list(key string) list {
	entries, _ := s.get(key).(list)
	return entries
}

func (s scenario) number(key string) int {
	number, _ := s.get(key).(int)
	return number
}

// with sets a dotted key, or with nil removes it.
func (s scenario) with(key string, value settings.Value) scenario {
	name, rest, nested := strings.Cut(key, ".")
	if nested {
		inner, _ := s.root[name].(table)
		value = scenario{inner}.with(rest, value).root
	}
	root := table{}
	maps.Copy(root, s.root)
	root[name] = value
	if value == nil {
		delete(root, name)
	}
	return scenario{root}
}

func (s scenario) adding(key string, entries ...settings.Value) scenario {
	return s.with(key, slices.Concat(s.list(key), entries))
}

// anyFailure reports whether some entry of failures is as asked.
func (s scenario) anyFailure(is func(failure table) bool) bool {
	return slices.ContainsFunc(s.list("failures"), func(entry settings.Value) bool {
		failure, _ := entry.(table)
		return is(failure)
	})
}

func isTimed(f table) bool {
	return f["at"] != nil || f["mtbf"] != nil || f["rate"] != nil || f["slowdown"] != nil
}

func (s scenario) document() (*scenarios.Document, error) {
	return scenarios.Parse("drawn.json", s.String())
}

func picoseconds(t scenarios.Seconds) string { return fmt.Sprintf("%.0fps", 1e12*float64(t)) }

// errNoAnswer marks a scenario that is rightly refused, or that rightly deadlocks.
var errNoAnswer = errors.New("there is no answer to judge")

// runAll answers a scenario, with a witness between the ranks and the engine.
func (s scenario) runAll(options scenarios.Options) ([]scenarios.Result, error) {
	patience := 2 * time.Minute
	if options.EveryIteration {
		patience /= 8
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	document, err := s.document()
	if err != nil {
		return nil, errNoAnswer
	}
	var breach error
	options.Catalog = witnessedCatalog(func(err error) { breach = cmp.Or(breach, err) })
	options.Workers = 1
	answer, err := scenarios.Run(ctx, document, options)
	if breach != nil {
		return nil, breach
	}
	_, refused := errors.AsType[*scenarios.InputError](err)
	_, loops := errors.AsType[*packet.DeadlockError](err)
	tooSlow := options.EveryIteration && errors.Is(err, context.DeadlineExceeded)
	if refused || loops || tooSlow || err == nil && len(answer.Results) == 0 {
		return nil, fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	return answer.Results, err
}

func (s scenario) run() (*scenarios.Result, error) {
	results, err := s.runAll(scenarios.Options{})
	if err != nil {
		return nil, err
	}
	return &results[0], nil
}

// machine is the fabric, built.
func (s scenario) machine() (*cluster.Cluster, error) {
	document, err := s.document()
	if err != nil {
		return nil, errNoAnswer
	}
	site, err := study.SiteAt(document, scenarios.Options{}, nil, 0)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	return site.Cluster, nil
}

func exactRate(rate units.Rate) string {
	return strconv.FormatFloat(float64(rate), 'f', -1, 64) + "b/s"
}
