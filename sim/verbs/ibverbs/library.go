//go:build linux && (amd64 || arm64) && !noverbs

package ibverbs

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"syscall"

	"github.com/ebitengine/purego"
)

// verbsLibrary holds the functions of libibverbs that set things up. Each tag is a symbol.
// One that is optional stays nil if the library lacks it.
type verbsLibrary struct {
	Errno            func() *int32                                                   `c:"__errno_location"`
	GetDeviceList    func(count *int32) *handle                                      `c:"ibv_get_device_list"`
	FreeDeviceList   func(*handle)                                                   `c:"ibv_free_device_list"`
	DeviceName       func(handle) string                                             `c:"ibv_get_device_name"`
	OpenDevice       func(handle) *ibvContext                                        `c:"ibv_open_device"`
	CloseDevice      func(*ibvContext) int32                                         `c:"ibv_close_device"`
	QueryDevice      func(*ibvContext, *ibvDeviceAttr) int32                         `c:"ibv_query_device"`
	QueryPort        func(*ibvContext, uint8, *ibvPortAttr) int32                    `c:"ibv_query_port"`
	QueryGID         func(*ibvContext, uint8, int32, *[16]byte) int32                `c:"ibv_query_gid"`
	QueryPKey        func(*ibvContext, uint8, int32, *[2]byte) int32                 `c:"ibv_query_pkey"`
	PortStateName    func(uint32) string                                             `c:"ibv_port_state_str"`
	StatusName       func(uint32) string                                             `c:"ibv_wc_status_str"`
	AllocPD          func(*ibvContext) handle                                        `c:"ibv_alloc_pd"`
	DeallocPD        func(handle) int32                                              `c:"ibv_dealloc_pd"`
	RegMR            func(handle, *byte, int, int32) *ibvMR                          `c:"ibv_reg_mr"`
	RegMRWithOptions func(handle, *byte, int, uint64, uint32) *ibvMR                 `c:"ibv_reg_mr_iova2" optional:"before rdma-core 28"`
	DeregMR          func(*ibvMR) int32                                              `c:"ibv_dereg_mr"`
	CreateChannel    func(*ibvContext) *ibvCompChannel                               `c:"ibv_create_comp_channel"`
	DestroyChannel   func(*ibvCompChannel) int32                                     `c:"ibv_destroy_comp_channel"`
	CreateCQ         func(*ibvContext, int32, handle, *ibvCompChannel, int32) handle `c:"ibv_create_cq"`
	DestroyCQ        func(handle) int32                                              `c:"ibv_destroy_cq"`
	CreateSRQ        func(handle, *ibvSRQInitAttr) handle                            `c:"ibv_create_srq"`
	DestroySRQ       func(handle) int32                                              `c:"ibv_destroy_srq"`
	CreateQP         func(handle, *ibvQPInitAttr) *ibvQP                             `c:"ibv_create_qp"`
	ModifyQP         func(*ibvQP, *ibvQPAttr, int32) int32                           `c:"ibv_modify_qp"`
	DestroyQP        func(*ibvQP) int32                                              `c:"ibv_destroy_qp"`
	CreateAH         func(handle, *ibvAHAttr) handle                                 `c:"ibv_create_ah"`
	DestroyAH        func(handle) int32                                              `c:"ibv_destroy_ah"`
	AttachMcast      func(*ibvQP, *[16]byte, uint16) int32                           `c:"ibv_attach_mcast"`
	DetachMcast      func(*ibvQP, *[16]byte, uint16) int32                           `c:"ibv_detach_mcast"`
	// These addresses are for the timed path, since a call through a func allocates.
	QueryPortAddress uintptr `c:"ibv_query_port"`
	GetEventAddress  uintptr `c:"ibv_get_cq_event"`
	AckEventsAddress uintptr `c:"ibv_ack_cq_events"`
}

// managerLibrary holds the functions of librdmacm that join multicast groups.
type managerLibrary struct {
	CreateChannel  func() handle                                         `c:"rdma_create_event_channel"`
	DestroyChannel func(handle)                                          `c:"rdma_destroy_event_channel"`
	CreateID       func(handle, *handle, handle, int32) int32            `c:"rdma_create_id"`
	DestroyID      func(handle) int32                                    `c:"rdma_destroy_id"`
	Bind           func(handle, *syscall.RawSockaddrInet4) int32         `c:"rdma_bind_addr"`
	Join           func(handle, *syscall.RawSockaddrInet4, handle) int32 `c:"rdma_join_multicast"`
	GetEvent       func(handle, **rdmaCMEvent) int32                     `c:"rdma_get_cm_event"`
	AckEvent       func(*rdmaCMEvent) int32                              `c:"rdma_ack_cm_event"`
}

var (
	loadVerbs   = sync.OnceValues(func() (*verbsLibrary, error) { return load[verbsLibrary]("libibverbs.so.1") })
	loadManager = sync.OnceValues(func() (*managerLibrary, error) { return load[managerLibrary]("librdmacm.so.1") })
)

func load[L verbsLibrary | managerLibrary](file string) (*L, error) {
	opened, err := purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, fmt.Errorf("replay needs %s, which comes with rdma-core (on Debian: libibverbs1, ibverbs-providers and librdmacm1): %w", file, err)
	}
	library := new(L)
	for field, function := range reflect.ValueOf(library).Elem().Fields() {
		symbol, err := purego.Dlsym(opened, field.Tag.Get("c"))
		if err != nil && field.Tag.Get("optional") != "" {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s is too old: %w", file, err)
		}
		if function.CanUint() {
			function.SetUint(uint64(symbol))
		} else {
			purego.RegisterFunc(function.Addr().Interface(), symbol)
		}
	}
	return library, nil
}

// try makes a call that reports whether it worked, and leaves the reason in errno if not.
func (v *verbsLibrary) try(what string, call func() (worked bool)) error {
	runtime.LockOSThread() // Each thread has an errno of its own.
	defer runtime.UnlockOSThread()
	errno := v.Errno()
	if call() {
		return nil
	}
	return fmt.Errorf("%s: %w", what, syscall.Errno(*errno))
}

// failure is the outcome of a call that returns an errno, which some drivers negate.
func failure(what string, errno int32) error {
	if errno == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", what, syscall.Errno(max(errno, -errno)))
}
