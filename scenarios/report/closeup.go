package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/trace"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
)

// closeUp follows one of a study's results in detail, for both its figures and its trace.
type closeUp struct {
	results   []result
	summaries []summary
	chosen    *result
	watched   *scenarios.Watched
}

// watch records the last case or, of rivals for it, the fastest, in its median trial.
func (c *closeUp) watch(source Source) (err error) {
	if c.watched != nil {
		return nil
	}
	c.summaries = scenarios.SummariseRuns(c.results)
	c.chosen = c.summaries[len(c.summaries)-1].Typical
	for _, s := range slices.Backward(c.summaries) {
		if s.Winner {
			c.chosen = s.Typical
			break
		}
	}
	if source.Document != nil {
		c.watched, err = scenarios.Watch(source.Context, source.Document, source.Options, c.chosen)
	}
	return err
}

func (c *closeUp) name() string {
	return phrase(append(traitsOf(c.chosen).list(), onlyIf(c.summaries[0].Trials > 1 || c.chosen.Number > 0, "trial "+whole(c.chosen.Number)))...)
}

func (c *closeUp) trace(source Source, w io.Writer) (subject string, err error) {
	if len(c.results) > 0 {
		err = c.watch(source)
	}
	switch {
	case err != nil:
		return "", err
	case c.watched == nil || c.watched.Recording == nil:
		return "", errors.New("there is nothing to trace, since the job never started")
	}
	return sentences(onlyIf(len(c.results) > 1, "The trace is of "+c.name()+"."), c.abridgements(len(c.watched.Lanes), c.watched.Folded(), !c.watched.Thinned)),
		trace.Write(w, c.name(), c.watched)
}

// abridgements says what a view of the recording leaves out.
func (c *closeUp) abridgements(lanes int, folded, wholePath bool) string {
	w := c.watched
	return sentences(
		onlyIf(w.Iterations < c.chosen.Iterations, fmt.Sprintf("It shows %d of %d iterations: the last that a failure struck, or else the first.", w.Iterations, c.chosen.Iterations)),
		onlyIf(w.Start > 0, fmt.Sprintf("Its clock starts %v into the job.", w.Start)),
		onlyIf(lanes < len(w.Hosts), fmt.Sprintf("It samples %d of %d ranks.", lanes, len(w.Hosts))),
		onlyIf(folded, "Neighbouring spans are folded together."), onlyIf(!wholePath, "The critical path is thinned."))
}

func (c *closeUp) figures(source Source) ([]chart.Figure, error) {
	if len(c.results) == 0 {
		return nil, nil
	}
	if err := c.watch(source); err != nil {
		return nil, err
	}
	w := c.watched
	figures, err := runCurves(source.Plot, c.results)
	if err != nil {
		return nil, err
	}
	figures = append(figures, causeBars(c.summaries, c.chosen))
	if w == nil {
		return figures, nil
	}
	choice := onlyIf(len(c.results) > 1, "This is one case of the study; --set and --trial pick another.")
	figures = append(figures, c.loads(choice))
	if w.Recording == nil {
		return figures, nil
	}
	timeline := chart.Timeline{Recording: w.Recording, Ranks: len(w.Hosts), Length: w.Length, Events: w.Events, Start: w.Start, Dead: map[schedule.Rank][]sim.Span{}}
	for _, a := range w.Absences {
		timeline.Dead[a.Rank] = append(timeline.Dead[a.Rank], sim.Span{Start: a.From, End: a.Until})
	}
	return append(figures, chart.Figure{
		Name: "timeline", Title: titled("Timeline", c.name()), Picture: timeline,
		Caption: sentences("The critical path is the chain of transfers that ended last; it slopes while one is in flight. Paler stretches are only partly busy.",
			c.abridgements(len(timeline.Rows()), w.Folded(), timeline.Exact()), choice),
	}), nil
}

// loads draws the fabric, coloured by how busy its links were if the job ran.
func (c *closeUp) loads(remark string) chart.Figure {
	w := c.watched
	tree := chart.Tree{Layout: chart.NewLayout(w.Site.Fabric), Health: w.Health}
	if w.Recording == nil {
		return chart.Figure{Name: "fabric", Title: titled("The fabric", c.name()), Caption: foldingRemark(tree.Layout), Picture: tree}
	}
	bottleneck := onlyIf(c.chosen.Bottleneck != "", "The bottleneck of the run is "+c.chosen.Bottleneck+".")
	tree.Loads = &chart.Loads{Label: "share of the time busy", Unit: chart.Share, Busiest: c.describeBusiest, ByChannel: c.busyShares()}
	return chart.Figure{
		Name: "fabric", Title: titled("Link loads", c.name()), Picture: tree,
		Caption: sentences("A line has the colour of its busiest direction.", bottleneck, foldingRemark(tree.Layout), remark),
	}
}

// busyShares is by channel.
func (c *closeUp) busyShares() (shares []float64) {
	for _, busy := range c.watched.Busy {
		shares = append(shares, min(1, float64(busy)/float64(max(c.watched.Length, 1))))
	}
	return shares
}

// BusiestLinks looks closer at the call that takes the most of a workload's time, in its best algorithm.
// It gives a table of the links that it keeps busiest, and a picture of all.
func BusiestLinks(source Source, results []scenarios.Result) (Block, Figure, error) {
	const listed = 8
	c := &closeUp{results: results, summaries: scenarios.SummariseRuns(results)}
	weighed := func(r *result) float64 { return cmp.Or(r.Weight, 1) * float64(r.Time) }
	for _, rivals := range run.Rivals(c.summaries) {
		if best := run.Best(rivals).Typical; c.chosen == nil || weighed(best) > weighed(c.chosen) {
			c.chosen = best
		}
	}
	if c.chosen == nil {
		return Block{}, Figure{}, errors.New("no algorithm can do the job")
	}
	var err error
	if c.watched, err = scenarios.Watch(source.Context, source.Document, source.Options, c.chosen); err != nil {
		return Block{}, Figure{}, err
	}
	if c.watched.Recording == nil {
		return Block{}, c.loads(""), nil
	}
	shares := c.busyShares()
	channels := lists.Matching(len(shares), func(channel topology.Channel) bool { return shares[channel] > 0 })
	slices.SortStableFunc(channels, func(a, b topology.Channel) int { return cmp.Compare(shares[b], shares[a]) })
	block := Block{Title: titled("The busiest links", c.name()), Table: tabulate(channels[:min(len(channels), listed)], []column[topology.Channel]{
		{"link", func(channel *topology.Channel) string {
			site := c.watched.Site
			_, cable, isParallel := strings.Cut(site.LinkName(channel.Link()), " cable ")
			return site.ChannelName(*channel) + onlyIf(isParallel, ", cable "+cable)
		}},
		{"busy", func(channel *topology.Channel) string { return percent(shares[*channel]) }},
	}...)}
	if len(channels) > listed {
		last := percent(shares[channels[listed-1]])
		alike := len(slices.DeleteFunc(channels[listed:], func(channel topology.Channel) bool { return percent(shares[channel]) != last }))
		block.Remarks = []string{onlyIf(alike > 0, fmt.Sprintf("%d more are as busy as the last", alike))}
	}
	return block, c.loads(""), nil
}

func (c *closeUp) describeBusiest(channel topology.Channel) string {
	name := c.watched.Site.ChannelName(channel)
	if name == c.chosen.Bottleneck {
		return "bottleneck: " + name
	}
	return "busiest link: " + name
}
