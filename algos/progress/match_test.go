package progress

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

func TestMatcherTakesTheOldestThatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wildcards := rapid.Bool().Draw(t, "wildcards")
		matcher := NewMatcher(schedule.Schedule{Ranks: 2, Wildcards: wildcards})
		if !wildcards && rapid.Bool().Draw(t, "all pairs") {
			matcher.ExpectAllPairs()
		}
		var waiting []Envelope
		var handles []Handle
		for handle := Handle(1); handle < 200; handle++ {
			e, least := Envelope{To: schedule.Rank(rapid.IntRange(0, 1).Draw(t, "to")), Sent: rapid.Bool().Draw(t, "sent")}, 0
			if wildcards && !e.Sent {
				least = -1
			}
			e.From, e.Tag = schedule.Rank(rapid.IntRange(least, 9).Draw(t, "from")), schedule.Tag(rapid.IntRange(least, 1).Draw(t, "tag"))
			var want Handle
			if i := slices.IndexFunc(waiting, func(o Envelope) bool {
				return o.Sent != e.Sent && o.To == e.To && (o.From == e.From || min(o.From, e.From) < 0) && (o.Tag == e.Tag || max(o.Tag, e.Tag) == schedule.AnyTag)
			}); i >= 0 {
				want, waiting, handles = handles[i], slices.Delete(waiting, i, i+1), slices.Concat(handles[:i], handles[i+1:])
			} else {
				waiting, handles = append(waiting, e), append(handles, handle)
			}
			if got := matcher.Post(e, handle); got != want {
				t.Fatalf("%+v matched %d; want %d", e, got, want)
			}
		}
		if len(matcher.Unmatched()) != len(waiting) {
			t.Fatalf("%d are unmatched; want %d", len(matcher.Unmatched()), len(waiting))
		}
		var sends []Handle
		for i, e := range waiting {
			if e.Sent {
				sends = append(sends, handles[i])
			}
		}
		withdrawn := matcher.WithdrawSends([]schedule.Rank{0, 1})
		slices.Sort(withdrawn)
		if !slices.Equal(withdrawn, sends) || len(matcher.Unmatched()) > 0 {
			t.Fatalf("withdrew %v and left %v; want %v and nothing", withdrawn, matcher.Unmatched(), sends)
		}
	})
}
