package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/note"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/dump"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/ibdiag"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/textfile"
)

// Workshop builds the clusters of one document, and keeps the last few.
type Workshop struct {
	// Path finds a file that the scenario names.
	Path     func(file string) string
	Notes    *note.Book
	machines lists.Cache[*Blueprint, *Cluster]
	listings lists.Cache[string, *dump.Listing]
	nics     lists.Cache[string, []ibdiag.HostPort]
}

func (w *Workshop) Build(b *Blueprint) (*Cluster, error) {
	return w.machines.Get(b, func() (*Cluster, error) {
		m := &Cluster{Notes: w.Notes}
		m.mesh = sync.OnceValue(func() topology.Mesh { return topology.NewHealth(m.Fabric).Mesh() })
		m.uncabled = sync.OnceValue(func() []topology.HostID { return topology.NewHealth(m.Fabric).Unreachable() })
		err := w.cable(m, b)
		if err == nil && b.edits != nil {
			err = m.edit(b.edits)
			m.checkRadix(b.radix)
		}
		if err == nil && m.Tree == nil && m.MostRails > 1 {
			m.checkPlanes()
			m.standings = standingsOf(m.Inventory())
		}
		if err == nil && b.tables != "" {
			err = w.importTables(m, b.tables)
		}
		return m, err
	})
}

func (w *Workshop) cable(m *Cluster, b *Blueprint) error {
	if b.file != "" {
		inv, err := w.readDump(b)
		if err != nil {
			return &settings.KeyError{Key: b.key, Err: err}
		}
		m.adopt(inv)
		m.reportDamage(b.file, inv.Damage)
		if inv.Uncounted && b.edits == nil {
			m.noteTaper(b.file)
		}
		if inv.Unrated {
			m.Notes.Warn(fmt.Sprintf("%s gives no rates, so all links run at the preset's %v; fabric.preset or fabric.link.rate sets another", b.file, b.links.DefaultRate))
		}
		return nil
	}
	tree, err := fattree.New(b.shape, b.specs...)
	if err != nil {
		return &settings.KeyError{Key: b.key, Err: err}
	}
	m.plant(b.withNICRates(tree))
	return nil
}

func (w *Workshop) readDump(b *Blueprint) (*inventory.Inventory, error) {
	listing, err := w.listing(b.file)
	if err != nil {
		return nil, err
	}
	return listing.Build(b.links)
}

func (w *Workshop) listing(file string) (*dump.Listing, error) {
	return w.listings.Get(file, func() (_ *dump.Listing, err error) {
		var text string
		if strings.HasPrefix(file, builtin.DumpPrefix) {
			text, err = builtin.Dump(file)
		} else {
			file = w.Path(file)
			text, err = textfile.Read(file, dump.MaxSize)
		}
		if err != nil {
			return nil, err
		}
		return dump.List(file, text)
	})
}

// ErrTablesDoNotFit is wrapped by the error of a scenario that has both imported tables and other cabling.
var ErrTablesDoNotFit = errors.New("imported tables do not fit a fabric whose cabling was edited; remove them, or take parts out with failures")

func (w *Workshop) importTables(m *Cluster, file string) error {
	if m.recabled {
		return &settings.KeyError{Key: "fabric.tables", Err: ErrTablesDoNotFit}
	}
	tables, damage, err := dump.ReadTables(w.Path(file), m.Inventory())
	if err != nil {
		return &settings.KeyError{Key: "fabric.tables", Err: err}
	}
	m.ImportedTables = tables
	m.reportDamage(file, damage)
	return nil
}

// SuggestPreset gives a dump that has no preset that of its hosts' links, since with none of their
// latencies and costs a real cluster would seem to answer at once. For any other fabric it gives none.
func (w *Workshop) SuggestPreset(s *spec.Scenario) (string, error) {
	f := &s.Fabric
	if f.File == "" || s.Given.Has("fabric.preset") {
		return "", nil
	}
	listing, err := w.listing(f.File)
	if err != nil {
		return "", &settings.KeyError{Key: "fabric.file", Err: err}
	}
	usual := listing.UsualHostCable()
	name := strings.ToLower(usual.Signal.Speed)
	switch {
	case usual.Rate == 0:
		return "", nil
	case s.Given.Has("fabric.link.rate") && f.Link.Rate != usual.Rate:
		name = spec.Generation(f.Link.Rate)
	case !slices.Contains(spec.Generations, name):
		name = spec.Generation(usual.Rate)
	}
	w.Notes.Add(fmt.Sprintf("%s gets the preset %s, as its links suggest; fabric.preset names another", f.File, name))
	return name, nil
}
