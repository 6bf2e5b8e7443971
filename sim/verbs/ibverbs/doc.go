// Package ibverbs reaches RDMA devices through libibverbs and librdmacm, which it loads when they
// are first needed. Building it takes no C compiler.
//
// It works on Linux, on amd64 and arm64. The build tag noverbs leaves it out, for a static binary.
package ibverbs

// Provider is the RDMA hardware of this host. It implements device.Provider.
type Provider struct {
	// GIDIndex, if not nil, addresses all ports by that entry of their GID tables. Otherwise InfiniBand
	// goes by LID, and Ethernet by a RoCE v2 GID, of IPv4 if there is one.
	GIDIndex *int
}
