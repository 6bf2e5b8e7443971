//go:build !linux || !(amd64 || arm64) || noverbs

package ibverbs

import (
	"errors"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
)

var errAbsent = errors.New("this binary cannot use RDMA devices: that takes one built for Linux, on amd64 or arm64, without the tag noverbs")

// Ports implements [device.Provider].
func (Provider) Ports() ([]device.Port, error) { return nil, errAbsent }

// HostMemory implements [device.Provider].
func (Provider) HostMemory() units.Bytes { return 0 }

// Open implements [device.Provider].
func (Provider) Open(device.Config) (device.Endpoint, error) { return nil, errAbsent }
