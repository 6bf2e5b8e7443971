package study

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// No setting may be ignored in silence, so each question says which keys it reads.

// Note adds a remark to the answer.
func (p *Point) Note(format string, details ...any) {
	p.Study.Notes.Add(fmt.Sprintf(format, details...))
}

// Require makes a note of those of the keys that the user gave, unless what they need is met at some point.
func (p *Point) Require(met bool, what string, keys ...string) {
	p.Study.Notes.Require(p.Given, met, what, keys...)
}

// ReadsSections names the sections of the catalog's entries that are neither among these nor the routing's.
func (p *Point) ReadsSections(read ...keys.Declared) {
	for _, o := range p.Study.Catalog.Owners() {
		isOwn := func(section keys.Declared) bool { return section != nil && section.Key() == o.Section.Key() }
		p.Require(isOwn(p.Routing.Keys) || slices.ContainsFunc(read, isOwn), o.Choice, o.Section.Key())
	}
}

// IgnoresTimedFailures names the failures that only a run follows.
func (p *Point) IgnoresTimedFailures() {
	for i := range p.Failures {
		p.Require(!p.Failures[i].IsTimed(), "the run command, since it is timed", fmt.Sprintf("failures[%d]", i))
	}
}

// IgnoresPlanning names the keys that only package whatif reads.
func (p *Point) IgnoresPlanning() {
	p.Require(false, "the compare, capacity or bom command", spec.PlanningKeys...)
}

// siteKeys are those that say what is cabled to what, and which parts are down. Every question reads them.
var siteKeys = []string{
	"format", "description", "seed", "trials", "failures", "fabric.preset", "fabric.network", "fabric.tree", "fabric.fat_tree", "fabric.file", "fabric.nics",
	"fabric.edits", "fabric.rails", "fabric.rail_layout",
}

// ReadsOnly names every key that a question does not read, given those that it reads besides the site's.
func (p *Point) ReadsOnly(read []string, sections ...keys.Declared) {
	for _, section := range sections {
		if section != nil {
			read = append(read, section.Key())
		}
	}
	p.IgnoresTimedFailures()
	p.IgnoresPlanning()
	p.Require(p.Rails > 1, "several rails", "fabric.rail_layout")
	p.Require(false, "the run command", p.Given.KeysOutside(slices.Concat(siteKeys, spec.PlanningKeys, read))...)
}

// noteMixedRoutings warns of a sweep whose points are not routed alike, though it does not say so.
func (s *Study) noteMixedRoutings() {
	first := s.Points[0]
	for _, p := range s.Points {
		if p.Routing.Name != first.Routing.Name && !p.Given.Has("fabric.routing") && !first.Given.Has("fabric.routing") {
			p.Note("some points are routed by %s and others by %s; fabric.routing: %s routes all alike", first.Routing.Name, p.Routing.Name, sites.GraphRouting)
			return
		}
	}
}
