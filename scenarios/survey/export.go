package survey

import (
	"bytes"
	"context"
	"errors"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology/dot"
	"github.com/fabricsim/fabricsim/topology/ibdiag"
	"github.com/fabricsim/fabricsim/topology/slurm"
)

// Exports lists the formats in which a fabric can be written.
func Exports() []string { return []string{"dot", "topology.conf", "ibnetdiscover"} }

// Export writes the fabric of a scenario that has only one, in one of the [Exports].
func Export(ctx context.Context, d *scenarios.Document, options scenarios.Options, format string) (scenarios.Answer[[]byte], error) {
	index, err := settings.Find("export format", format, Exports())
	if err != nil {
		return scenarios.Answer[[]byte]{}, &scenarios.InputError{Err: err}
	}
	format = Exports()[index]
	return study.Inspect(ctx, d, options, func(_ context.Context, p *study.Point, site *scenarios.Site) ([]byte, error) {
		v := visit{site, p}
		if !p.IsLone() {
			return nil, &settings.KeyError{Err: errors.New("an export holds one fabric, and the sweep and trials give several; pick one with --set and --trial")}
		}
		if format != "dot" && v.point.Failures != nil {
			p.Note("%s cannot show failures, so it holds the failed parts too", format)
		}
		var text bytes.Buffer
		var err error
		switch format {
		case "dot":
			err = dot.Write(&text, v.Health)
		case "topology.conf":
			err = slurm.Write(&text, v.Fabric)
		default:
			err = ibdiag.WriteNetDiscover(&text, v.Inventory())
		}
		if err != nil {
			return nil, &settings.KeyError{Key: "fabric", Err: err}
		}
		return text.Bytes(), nil
	})
}
