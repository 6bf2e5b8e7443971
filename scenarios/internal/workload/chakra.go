package workload

import (
	"cmp"
	"errors"
	"path/filepath"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/steps/chakra"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology"
)

// traced fills in a case of job.chakra.
func traced(p *study.Point, w *Case, library *library) error {
	key := w.Key + ".chakra"
	trace, err := readTrace(p.Study, w.Chakra, w.Trace.Groups)
	if err == nil && w.Ranks == 0 && trace.Ranks() == 1 && trace.Talks() {
		err = errors.New("only rank 0 has a file, so the other ranks are missing; job.ranks has that many run the same trace")
	}
	if err != nil {
		return &settings.KeyError{Key: key, Err: err}
	}
	w.Ranks = cmp.Or(w.Ranks, trace.Ranks())
	laid, err := trace.Lay(w.Ranks, w.Trace, p.Fabric.GPU.Compute)
	if err != nil {
		return &settings.KeyError{Key: key, Err: err}
	}
	noteTrace(p, w, trace, laid)
	operations := laid.Operations
	if library.prefersNCCL() { // That gives a trace of sends alone its GPUs.
		operations = append(operations, algos.Sendrecv)
	}
	if laid.Library, err = library.of(operations...); err != nil {
		return err
	}
	w.source = func(*sites.Site, []topology.HostID) (algos.Workload, error) { return laid, nil }
	return nil
}

func readTrace(s *study.Study, name, groups string) (*chakra.Trace, error) {
	return s.Traces.Get([2]string{name, groups}, func() (*chakra.Trace, error) {
		paths, groupsPath, err := chakra.Files(s.Path(name))
		if err != nil {
			return nil, err
		}
		if groups != "" {
			groupsPath = s.Open(groups)
		} else if groupsPath != "" {
			s.Remember(name+".json", groupsPath)
		}
		for _, path := range paths {
			s.Remember(filepath.Join(name, filepath.Base(path)), path)
		}
		return chakra.Read(paths, groupsPath)
	})
}

func noteTrace(p *study.Point, w *Case, trace *chakra.Trace, laid *chakra.Workload) {
	if trace.IsSymbolic && w.Trace.Element == 0 {
		p.Note("the symbolic generator's sizes count elements, which are taken as 2 bytes; see %s.trace.element", w.Key)
	}
	if laid.Estimated {
		p.Note("some nodes of %s have no duration, so theirs is estimated from their operations and fabric.gpu.compute", w.Chakra)
	}
	p.Require(laid.Guessed, "a send that has no peer, in a group of over two", w.Key+".trace.offset")
	p.Require(!laid.Timed, "a trace that has no durations", w.Key+".trace.duration")
}
