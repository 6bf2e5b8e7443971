package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
)

func titled(lead, subject string) string { return lead + onlyIf(subject != "", ": "+subject) }

func sentences(parts ...string) string { return joinSome(" ", parts) }

func phrase(parts ...string) string { return joinSome(", ", parts) }

func joinSome(separator string, parts []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// onlyIf leaves a cell empty where it would say nothing.
func onlyIf(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// brief cuts a long list short. JSON and CSV have all of it.
func brief(list string) string {
	const shown = 12
	entries := strings.Split(list, ",")
	if len(entries) <= shown+2 {
		return list
	}
	return fmt.Sprintf("%s and %d more", strings.Join(entries[:shown], ","), len(entries)-shown)
}

// listed joins words as a sentence does: "a, b and c".
func listed(words []string, conjunction string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// counted writes a count with its noun.
func counted(count int, noun string) string {
	return whole(count) + " " + noun + onlyIf(count != 1, onlyIf(strings.HasSuffix(noun, "ch"), "e")+"s")
}

func capitalised(text string) string {
	first := min(len(text), 1)
	return strings.ToUpper(text[:first]) + text[first:]
}

// firstOf joins a few clauses, and counts the others.
func firstOf(clauses []string) string {
	const most = 4
	if len(clauses) > most {
		clauses = append(clauses[:most:most], fmt.Sprintf("and %d more", len(clauses)-most))
	}
	return strings.Join(clauses, "; ")
}

// spanOf puts the range of some values into a format.
func spanOf[V cmp.Ordered](values []V, format string) string {
	if len(values) == 0 {
		return ""
	}
	least, most := slices.Min(values), slices.Max(values)
	return fmt.Sprintf(format, fmt.Sprint(least)+onlyIf(most > least, fmt.Sprint(" to ", most)))
}

func given[F any](value *F, spell func(F) string) string {
	if value == nil {
		return ""
	}
	return spell(*value)
}

// win is the winner of one case.
type win struct{ winner, where string }

// winsSentence names each winner with its cases, after an opening such as "The best".
func winsSentence(opening string, wins []win) string {
	byWinner := lists.GroupBy(wins, func(w *win) string { return w.winner })
	if len(byWinner) == 1 {
		return fmt.Sprintf("%s in every case: %s.", opening, wins[0].winner)
	}
	var clauses []string
	for _, own := range byWinner {
		first, last := own[0], own[len(own)-1]
		where := "for " + first.where
		if len(own) == 2 {
			where += " and for " + last.where
		} else if len(own) > 2 {
			where = fmt.Sprintf("in %d of %d cases (first %s, last %s)", len(own), len(wins), first.where, last.where)
		}
		clauses = append(clauses, first.winner+" "+where)
	}
	return opening + ": " + firstOf(clauses) + "."
}
