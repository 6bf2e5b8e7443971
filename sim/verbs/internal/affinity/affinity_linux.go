package affinity

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// maxCPUs is the size of a [unix.CPUSet].
const maxCPUs = 1024

// Survey finds the processors. It is empty if the kernel does not tell.
func Survey() Host {
	var all unix.CPUSet
	all.Fill()
	bound := current()
	// The kernel leaves of any set what the control group allows.
	restore, err := bind(all)
	if err != nil {
		return Host{}
	}
	defer restore()
	h := Host{Allowed: current(), Bound: bound, Secondary: map[int]bool{}}
	for _, cpu := range h.Allowed {
		list, _ := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu))
		threads := Parse(strings.TrimSpace(string(list)))
		h.Secondary[cpu] = len(threads) > 0 && threads[0] != cpu
	}
	return h
}

func current() (cpus []int) {
	var set unix.CPUSet
	_ = unix.SchedGetaffinity(0, &set) // The set then stays empty.
	for cpu := range maxCPUs {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// Pin keeps the calling goroutine on one processor. The process's other threads stay free to avoid it.
func Pin(cpu int) (unpin func(), err error) {
	var set unix.CPUSet
	set.Set(cpu)
	return bind(set)
}

func bind(set unix.CPUSet) (restore func(), err error) {
	runtime.LockOSThread()
	var before unix.CPUSet
	if err = unix.SchedGetaffinity(0, &before); err == nil {
		err = unix.SchedSetaffinity(0, &set)
	}
	if err != nil {
		runtime.UnlockOSThread()
		return nil, fmt.Errorf("binding to a processor: %w", err)
	}
	return func() {
		_ = unix.SchedSetaffinity(0, &before) // It worked before.
		runtime.UnlockOSThread()
	}, nil
}
