//go:build !linux

package memory

// addressesLeft is empty where the system enforces no limit on addresses.
func addressesLeft() map[string]uint64 { return nil }
