package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/topology/edit"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Edit changes a fabric's hardware in exactly one way. See package [edit].
type Edit struct {
	AddSpines *int `key:"add_spines"`
	AddLeaves *int `key:"add_leaves"`
	AddHosts  *int `key:"add_hosts"`
	// These take a count, or names.
	RemoveSpines []string `key:"remove_spines"`
	RemoveLeaves []string `key:"remove_leaves"`
	RemoveHosts  []string `key:"remove_hosts"`
	// These count the cables from each of From to each of To.
	AddCables    *int       `key:"add_cables"`
	RemoveCables *int       `key:"remove_cables"`
	SetRate      units.Rate `key:"set_rate"`

	Level *int     `key:"level"`
	From  []string `key:"from"`
	To    []string `key:"to"`
	// MorePorts lets an addition use more ports than a real switch has.
	MorePorts bool `key:"more_ports"`
}

// editKind is one of the keys that say what an edit does, with the further keys that it needs and allows.
type editKind struct {
	key           string
	given         bool
	edit          edit.Edit
	needs, allows []string
}

func (e *Edit) kinds() []editKind {
	value := func(number *int) int { return *cmp.Or(number, new(0)) }
	level := value(e.Level)
	from := strings.Join(e.From, ",")
	to := strings.Join(e.To, ",")
	spines, spineNames := countOrNames(e.RemoveSpines)
	leaves, leafNames := countOrNames(e.RemoveLeaves)
	hosts, hostNames := countOrNames(e.RemoveHosts)
	ends := []string{"from", "to"}
	return []editKind{
		{"add_spines", e.AddSpines != nil, edit.AddSpines{Count: value(e.AddSpines), Level: level}, nil, []string{"level", "more_ports"}},
		{"add_leaves", e.AddLeaves != nil, edit.AddLeaves{Count: value(e.AddLeaves)}, nil, []string{"more_ports"}},
		{"add_hosts", e.AddHosts != nil, edit.AddHosts{Count: value(e.AddHosts), Leaves: to}, nil, []string{"to", "more_ports"}},
		{"add_cables", e.AddCables != nil, edit.AddCables{From: from, To: to, Count: value(e.AddCables)}, ends, []string{"more_ports"}},
		{"remove_spines", e.RemoveSpines != nil, edit.RemoveSpines{Count: spines, Names: spineNames, Level: level}, nil, []string{"level"}},
		{"remove_leaves", e.RemoveLeaves != nil, edit.RemoveLeaves{Count: leaves, Names: leafNames}, nil, nil},
		{"remove_hosts", e.RemoveHosts != nil, edit.RemoveHosts{Count: hosts, Names: hostNames}, nil, nil},
		{"remove_cables", e.RemoveCables != nil, edit.RemoveCables{From: from, To: to, Count: value(e.RemoveCables)}, ends, nil},
		{"set_rate", e.SetRate != 0, edit.SetRate{Level: level, Rate: e.SetRate}, []string{"level"}, nil},
	}
}

func countOrNames(list []string) (count int, names string) {
	names = strings.Join(list, ",")
	if count, err := strconv.Atoi(names); err == nil {
		return count, ""
	}
	return 0, names
}

// read gives nil for an edit of no parts, which lets a sweep start from the fabric as it is.
func (e *Edit) read(key string) (edit.Edit, error) {
	kind, err := settings.ExactlyOne(key, e.kinds(), func(k editKind) (string, bool) { return k.key, k.given })
	if err != nil {
		return nil, err
	}
	for _, further := range []struct {
		key   string
		given bool
	}{{"level", e.Level != nil}, {"from", e.From != nil}, {"to", e.To != nil}, {"more_ports", e.MorePorts}} {
		switch needed := slices.Contains(kind.needs, further.key); {
		case needed && !further.given:
			return nil, settings.Errorf(key, "%s needs %s", kind.key, strings.Join(kind.needs, " and "))
		case further.given && !needed && !slices.Contains(kind.allows, further.key):
			return nil, settings.Errorf(key+"."+further.key, "it does not go with %s", kind.key)
		}
	}
	count := cmp.Or(e.AddSpines, e.AddLeaves, e.AddHosts, e.AddCables, e.RemoveCables)
	switch {
	case count != nil && *count == 0 || slices.Equal(slices.Concat(e.RemoveSpines, e.RemoveLeaves, e.RemoveHosts), []string{"0"}):
		return nil, nil
	case e.MorePorts:
		return edit.MorePorts(kind.edit), nil
	}
	return kind.edit, nil
}

func EditKey(index int) string { return fmt.Sprintf("fabric.edits[%d]", index) }

func ReadEdits(entries []Edit) (edits []edit.Edit, err error) {
	for i := range entries {
		e, err := entries[i].read(EditKey(i))
		if err != nil {
			return nil, err
		}
		edits = append(edits, e)
	}
	return edits, nil
}
