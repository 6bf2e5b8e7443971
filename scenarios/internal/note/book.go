// Package note collects the remarks on an answer.
package note

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
)

// Book collects remarks on settings that have no effect, since none may be ignored in silence.
type Book struct {
	mutex sync.Mutex
	texts map[string]bool
	// Warnings are those of the texts that say what is wrong with a fabric, in the order found.
	Warnings []string
	// unsent are those that the ledger has not been given.
	unsent []string
	// matters says, of each key that was given and needs something, whether any point has it.
	matters map[need]bool
}

// need is a key, and what it needs to have an effect.
type need struct{ key, what string }

func (n *Book) Add(text string) { n.record(text, false) }

func (n *Book) Warn(text string) { n.record(text, true) }

func (n *Book) record(text string, warning bool) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.texts == nil {
		n.texts = map[string]bool{}
	}
	if n.texts[text] {
		return
	}
	n.texts[text] = true
	n.unsent = append(n.unsent, text)
	if warning {
		n.Warnings = append(n.Warnings, text)
	}
}

// Fresh gives the texts that are new since its last call.
func (n *Book) Fresh() (texts []string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	texts, n.unsent = n.unsent, nil
	return texts
}

// Require records whether a key, if the user gave it, has what it needs at a point.
func (n *Book) Require(given settings.Tree, met bool, what string, keys ...string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.matters == nil {
		n.matters = map[need]bool{}
	}
	for _, key := range keys {
		if given.Has(key) {
			n.matters[need{key, what}] = n.matters[need{key, what}] || met
		}
	}
}

func (n *Book) List() []string {
	for need, met := range n.matters {
		if !met {
			n.Add(need.key + " has" + noEffectWithout + need.what)
		}
	}
	return slices.Sorted(maps.Keys(n.texts))
}

const noEffectWithout = " no effect without "

// Fold joins the notes on keys that lack the same thing.
func Fold(notes []string) (folded []string) {
	type unread struct{ text, key, lacks string }
	parsed := make([]unread, len(notes))
	for i, text := range notes {
		key, lacks, _ := strings.Cut(text, " has"+noEffectWithout)
		parsed[i] = unread{text, key, lacks}
	}
	for _, alike := range lists.GroupBy(parsed, func(u *unread) string { return cmp.Or(u.lacks, u.text) }) {
		last := alike[len(alike)-1]
		if len(alike) == 1 || last.lacks == "" {
			folded = append(folded, last.text)
			continue
		}
		var keys []string
		for _, u := range alike[:len(alike)-1] {
			keys = append(keys, u.key)
		}
		folded = append(folded, strings.Join(keys, ", ")+" and "+last.key+" have"+noEffectWithout+last.lacks)
	}
	return folded
}
