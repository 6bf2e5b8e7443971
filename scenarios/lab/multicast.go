package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/lesson"
	"github.com/fabricsim/fabricsim/scenarios/report"
	"github.com/fabricsim/fabricsim/topology/units"
)

// tree is small enough for every part to have a box of its own. It opens with some parts down.
type tree struct{ name, shape, down string }

var trees = []tree{
	// With these down, greedy needs a step more than backtracking.
	{"16 hosts, 2 spines", "{down: [4, 4], up: [1, 2]}", "h5 h9 h15 s1.1-s2.1 s1.2-s2.1 s1.3-s2.0"},
	{"16 hosts, 4 spines", "{down: [4, 4], up: [1, 4]}", ""},
	{"32 hosts", "{down: [4, 4, 2], up: [1, 2, 2]}", ""},
	{"64 hosts", "{down: [4, 4, 4], up: [1, 4, 4]}", ""},
}

// pieces is the number of segments of a range multicast. They are the same for every plan, and let a host be seen to fill.
const pieces = 64

func poseMulticast(f *form) work {
	var names []string
	for _, t := range trees {
		names = append(names, t.name)
	}
	tree := trees[slices.Index(names, f.choose(control{Name: "tree", Label: "Tree", Resets: []string{"down", "later"}}, plainOptions(names...)...))]
	var rules []string
	for _, rule := range multicast.Rules() {
		rules = append(rules, string(rule))
	}
	rule := f.choose(control{Name: "rule", Label: "Rule", Usual: "any-root", Resets: []string{"planner", "rival"}}, plainOptions(rules...)...)
	planners := f.plannersOf(multicast.Rule(rule))
	first := f.choose(control{Name: "planner", Label: "Planner", Usual: "greedy"}, planners...)
	second := f.choose(control{Name: "rival", Label: "Rival", Usual: "backtracking"}, append([]option{noRival}, planners...)...)
	f.choose(control{Name: "click", Label: "A click fails a part"}, option{"down", "from the start"}, option{"later", "in mid-broadcast"})
	_, down := quantity(f, control{Name: "down", Label: "Down from the start", Usual: tree.down}, parseParts)
	_, later := quantity(f, control{Name: "later", Label: "Fail in mid-broadcast"}, parseParts)
	at := f.count(control{Name: "at", Label: "Fail at, % of the time", Kind: slider, Usual: "40", Least: 1, Most: 99})
	f.add(control{Name: "mend", Label: "Mend all", Kind: button, Clears: []string{"down", "later"}})
	healing := f.choose(control{Name: "heal", Label: "Heal by"}, option{"repair", "repair"}, option{"rebuild", "starting again"})
	detection, _ := quantity(f, control{Name: "notice", Label: "Time to notice", Usual: "1ms"}, units.ParseTime)
	objective := f.choose(control{Name: "objective", Label: "Plan for"}, plainOptions(string(multicast.Steps), string(multicast.Time))...)
	size, bytes := quantity(f, control{Name: "size", Label: "Size", Usual: "4MiB"}, units.ParseBytes)
	preset := f.preset("qsnet1")
	return func(ctx context.Context, options scenarios.Options) (*answer, error) {
		if bytes == 0 {
			return nil, errors.New("a broadcast needs a size of 1B or more")
		}
		d, err := documentOf(
			setting{"fabric", fmt.Sprintf("{preset: %s, tree: %s}", preset, tree.shape)},
			setting{"job", fmt.Sprintf("{operation: bcast, algorithm: multicast, size: %q, ranks_per_host: 1}", size)},
			setting{"multicast", fmt.Sprintf("{rule: %s, planner: %s, objective: %s}", rule, list(first, second), objective)})
		if err == nil && rule != string(multicast.Table) {
			err = d.Set("job.segment", bytes.DivideUp(pieces).String())
		}
		if err == nil && down != nil {
			err = d.Set("failures", "["+down.failures("")+"]")
		}
		if err == nil && later != nil {
			recovery := fmt.Sprintf("{mode: none, multicast: %s, detection: %q, recompute: 2ms, install: 1ms}", healing, detection)
			err = strike(ctx, d, options, down, later, float64(at)/100, recovery)
		}
		if err != nil {
			return nil, err
		}
		broadcasts, err := lesson.Broadcasts(ctx, d, options)
		if err != nil {
			return nil, err
		}
		command, err := commandOf("run", d)
		page := report.Page{Title: "A broadcast by multicast", Report: report.Broadcasts(broadcasts), Notes: broadcasts.Notes}
		return &answer{Page: page, document: d, command: command}, err
	}
}

// strike adds failures at a share of the quickest planner's time, so that they fall within every broadcast.
func strike(ctx context.Context, d *scenarios.Document, options scenarios.Options, down, later parts, share float64, recovery string) error {
	calm, err := scenarios.Run(ctx, d, options)
	if errors.Is(err, sites.ErrNoRoom) {
		return nil // It never starts, as the answer will say.
	}
	if err != nil {
		return err
	}
	quickest := slices.MinFunc(calm.Results, func(a, b scenarios.Result) int { return cmp.Compare(a.Time, b.Time) })
	at := units.Round(share*float64(quickest.Time), 3)
	failures := distinct(down.failures(""), later.failures(", at: "+scenarios.Seconds(at).String()))
	return cmp.Or(d.Set("failures", "["+strings.Join(failures, ", ")+"]"), d.Set("recovery", recovery))
}

func (f *form) plannersOf(rule multicast.Rule) (options []option) {
	if rule == multicast.Table {
		for _, p := range f.catalog.TablePlanners {
			options = append(options, option{p.Name(), p.Name()})
		}
		return options
	}
	for _, p := range f.catalog.RangePlanners {
		options = append(options, option{p.Name(), p.Name()})
	}
	return options
}

// parts are hosts, switches and links, as the player names them.
type parts []string

var partPattern = regexp.MustCompile(`^(h\d+|s\d+\.\d+)(-s\d+\.\d+)?$`)

func parseParts(text string) (list parts, err error) {
	for name := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		if !partPattern.MatchString(name) {
			return nil, fmt.Errorf("%q is not a host, a switch or a link, such as h5, s2.0 or s1.1-s2.3", name)
		}
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list, nil
}

// failures writes the parts as entries of a scenario's list, each with some more keys.
func (p parts) failures(more string) string {
	var hosts, entries []string
	for _, name := range p {
		switch lower, upper, isLink := strings.Cut(name, "-"); {
		case isLink:
			entries = append(entries, fmt.Sprintf("{link: [%s, %s]%s}", lower, upper, more))
		case name[0] == 's':
			entries = append(entries, fmt.Sprintf("{switch: %s%s}", name, more))
		default:
			hosts = append(hosts, name[1:])
		}
	}
	if hosts != nil {
		entries = slices.Insert(entries, 0, fmt.Sprintf("{hosts: %q%s}", strings.Join(hosts, ","), more))
	}
	return strings.Join(entries, ", ")
}
