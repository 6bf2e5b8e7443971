//go:build !linux

package affinity

import "errors"

// Survey finds no processors.
func Survey() Host { return Host{} }

// Pin fails.
func Pin(int) (unpin func(), err error) { return nil, errors.ErrUnsupported }
