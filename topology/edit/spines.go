package edit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/internal/pattern"
)

// AddSpines adds switches above the leaves. Where a level has several groups, such as the columns
// or pods of a deep tree, they go to each in turn, starting with the worst served.
type AddSpines struct {
	Count int
	// Level is 2 or more. Zero means the top.
	Level int
}

func (e AddSpines) apply(d *draft) error {
	level, err := d.spineLevel(e.Level)
	if err := cmp.Or(err, checkCount(e.Count)); err != nil {
		return err
	}
	models := d.models(level, pattern.Down)
	for i := range e.Count {
		model := models[i%len(models)]
		if err := d.copyTrunks(model, d.copySwitch(model)); err != nil {
			return err
		}
	}
	return nil
}

// RemoveSpines removes the switches in the list Names, or else Count of them from Level: the last of
// whichever group is largest.
type RemoveSpines struct {
	Count int
	// Level is 2 or more. Zero means the top, or with Names any.
	Level int
	Names string
}

func (e RemoveSpines) apply(d *draft) error {
	level, err := d.spineLevel(e.Level)
	if err != nil {
		return err
	}
	if err := checkRemoval(e.Count, e.Names, len(pattern.SwitchesAt(d.fabric, level)), "spines"); err != nil {
		return err
	}
	if e.Names != "" {
		return d.removeNamed(e.Names, "spine", func(at int) bool { return at == e.Level || e.Level == 0 && at > 1 })
	}
	families := pattern.Families(d.fabric, level, pattern.Down)
	for range e.Count {
		largest := 0
		for i := range families {
			if len(families[i]) >= len(families[largest]) {
				largest = i
			}
		}
		last := slices.Max(families[largest])
		families[largest] = slices.DeleteFunc(families[largest], func(s topology.NodeID) bool { return s == last })
		d.goneDevices[d.old.DeviceIndex(last)] = true
	}
	return nil
}

func (d *draft) spineLevel(wanted int) (int, error) {
	top := d.fabric.TopLevel()
	if top < 2 {
		return 0, fmt.Errorf("the fabric has no spines: no switch is above level %d", top)
	}
	if level := cmp.Or(wanted, top); level > 1 && len(pattern.SwitchesAt(d.fabric, level)) > 0 {
		return level, nil
	}
	return 0, fmt.Errorf("there is no spine at level %d; spines are at levels 2 to %d", wanted, top)
}

func (d *draft) removeNamed(names, part string, atLevel func(int) bool) error {
	switches, err := d.old.Nodes(names)
	for _, s := range switches {
		if level := d.fabric.Level(s); !atLevel(level) {
			return fmt.Errorf("%s is not such a %s: it is at level %d", d.fabric.NodeName(s), part, level)
		}
		d.goneDevices[d.old.DeviceIndex(s)] = true
	}
	return err
}

// models picks the best-cabled switch of each family, leaving out families with under half the cables
// of the best, such as service leaves. First come those whose neighbours have the fewest cables to the level.
func (d *draft) models(level int, side pattern.Side) (models []topology.NodeID) {
	f := d.fabric
	families := pattern.Families(f, level, side)
	toLevel := make([]int, f.Nodes())
	for _, s := range pattern.SwitchesAt(f, level) {
		for _, c := range side(f, s) {
			toLevel[f.Target(c)]++
		}
	}
	crowding := map[topology.NodeID]float64{}
	for _, family := range families {
		ports := side(f, family[0])
		if 2*len(ports) < len(side(f, families[0][0])) {
			break
		}
		models = append(models, family[0])
		for _, c := range ports {
			crowding[family[0]] += float64(toLevel[f.Target(c)])
		}
		crowding[family[0]] /= float64(max(len(ports), 1))
	}
	slices.SortStableFunc(models, func(a, b topology.NodeID) int { return cmp.Compare(crowding[a], crowding[b]) })
	return models
}

// copyTrunks cables a new switch to the switches that its model is cabled to.
func (d *draft) copyTrunks(model topology.NodeID, device int) error {
	for _, c := range d.fabric.Ports(model) {
		if peer := d.fabric.Target(c); d.fabric.IsSwitch(peer) {
			if err := d.connect(device, d.old.DeviceIndex(peer)); err != nil {
				return err
			}
		}
	}
	return nil
}
