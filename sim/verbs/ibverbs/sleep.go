//go:build linux && (amd64 || arm64) && !noverbs

package ibverbs

import (
	"time"

	"golang.org/x/sys/unix"
)

// Waking takes time, so a rank sleeps only in a wait that is long beside it. Soft-RoCE needs the
// processor to move the data, so there a rank that polls slows what it waits for.
const (
	sleepAfter         = 20 * time.Millisecond
	sleepAfterSoftRoCE = time.Millisecond
	// shortestSleep allows for waking late.
	shortestSleep  = 2 * time.Millisecond
	softRoCEVendor = 0xffffff
)

// sleeper waits for the events of all rails' completion queues.
type sleeper struct {
	after    time.Duration
	channels []unix.PollFd
	armed    bool
	limit    unix.Timespec
	event    struct{ cq, context uintptr }
}

func (e *endpoint) prepareSleep(r *rail) error {
	var attr ibvDeviceAttr
	e.after = sleepAfter
	if e.QueryDevice(r.context, &attr) == 0 && attr.vendor == softRoCEVendor {
		e.after = sleepAfterSoftRoCE
	}
	err := create(e, "making a completion channel", &r.channel, func() *ibvCompChannel { return e.CreateChannel(r.context) }, e.DestroyChannel)
	if err == nil {
		e.channels = append(e.channels, unix.PollFd{Fd: r.channel.fd, Events: unix.POLLIN})
	}
	return err
}

var born = time.Now()

func (*endpoint) Now() time.Duration { return time.Since(born) }

func (e *endpoint) Await(until time.Duration) {
	for e.Now() < until { //nolint:revive // Any call to the kernel would make it late.
	}
}

// Yield drops errors: the worst that one does is to end a sleep early, or at its limit.
func (e *endpoint) Yield(idle, limit time.Duration) {
	switch {
	case idle < e.config.Spin:
	case idle < e.after || limit < shortestSleep:
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	case !e.armed: // What completed before this raises no event, so the caller must poll once more.
		for _, r := range e.rails {
			e.call(r.context.notifyCQ, uintptr(r.cq), 0, 0)
		}
		e.armed = true
	default:
		e.limit = unix.NsecToTimespec(int64(limit - shortestSleep/2))
		woken, _ := unix.Ppoll(e.channels, &e.limit, nil)
		for i, r := range e.rails {
			if woken > 0 && e.channels[i].Revents&unix.POLLIN != 0 && e.call(e.GetEventAddress, addressOf(r.channel), addressOf(&e.event.cq), addressOf(&e.event.context)) == 0 {
				e.call(e.AckEventsAddress, e.event.cq, 1, 0)
				e.armed = false
			}
		}
	}
}
