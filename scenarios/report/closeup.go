package report

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/chart"
	"github.com/fabricsim/fabricsim/scenarios/report/internal/trace"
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
	return phrase(append(runTraits(c.chosen), onlyIf(c.summaries[0].Trials > 1 || c.chosen.Number > 0, "trial "+whole(c.chosen.Number)))...)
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
		onlyIf(w.Iterations < c.chosen.Iterations, fmt.Sprintf("It shows %d of %d iterations, timed from their own start: the last that a failure struck, or else the first.", w.Iterations, c.chosen.Iterations)),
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
	figures := append(runCurves(c.summaries), causeBars(c.summaries, c.chosen))
	if w == nil {
		return figures, nil
	}
	tree := chart.Tree{Layout: chart.NewLayout(w.Site.Fabric), Health: w.Health}
	if w.Recording == nil {
		return append(figures, chart.Figure{Name: "fabric", Title: titled("The fabric", c.name()), Caption: foldingRemark(tree.Layout), Picture: tree}), nil
	}
	tree.Loads = &chart.Loads{Label: "share of the time busy", Unit: chart.Share, Busiest: c.describeBusiest}
	for _, busy := range w.Busy {
		tree.Loads.ByChannel = append(tree.Loads.ByChannel, min(1, float64(busy)/float64(max(w.Length, 1))))
	}
	choice := onlyIf(len(c.results) > 1, "This is one case of the study; --set and --trial pick another.")
	timeline := chart.Timeline{Recording: w.Recording, Ranks: len(w.Hosts), Length: w.Length, Events: w.Events}
	return append(figures, chart.Figure{
		Name: "fabric", Title: titled("Link loads", c.name()), Picture: tree,
		Caption: sentences("A line has the colour of its busiest direction.", onlyIf(c.chosen.Bottleneck != "", "The bottleneck of the run is "+c.chosen.Bottleneck+"."), foldingRemark(tree.Layout), choice),
	}, chart.Figure{
		Name: "timeline", Title: titled("Timeline", c.name()), Picture: timeline,
		Caption: sentences("The critical path is the chain of transfers that ended last; it slopes while one is in flight. Paler stretches are only partly busy.",
			c.abridgements(len(timeline.Rows()), w.Folded(), timeline.Exact()), choice),
	}), nil
}

func (c *closeUp) describeBusiest(channel topology.Channel) string {
	name := c.watched.Site.ChannelName(channel)
	if name == c.chosen.Bottleneck {
		return "bottleneck: " + name
	}
	return "busiest link: " + name
}
