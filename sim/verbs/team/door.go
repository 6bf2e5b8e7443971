package team

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// spareCallers is how many connections beyond one for each rank may be at the door at once.
const spareCallers = 128

// door holds the connections that have yet to prove the secret. Each has a goroutine, so a slow one
// holds up no other, and the oldest makes way when there are too many.
type door struct {
	mutex   sync.Mutex
	callers []net.Conn
	room    int
}

func (d *door) enter(conn net.Conn) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.callers = append(d.callers, conn)
	d.keepNewest(d.room)
}

func (d *door) pass(conn net.Conn) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.callers = slices.DeleteFunc(d.callers, func(c net.Conn) bool { return c == conn })
}

// thin turns away a share of the callers, the oldest.
func (d *door) thin(share float64) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.keepNewest(int(float64(len(d.callers)) * (1 - share)))
}

func (d *door) keepNewest(count int) {
	for ; len(d.callers) > count; d.callers = d.callers[1:] {
		d.callers[0].Close()
	}
}

type arrival struct {
	link *link
	greeting
}

// lead admits the followers, and then stops listening.
func (t *Team) lead(listener net.Listener, config *tls.Config) error {
	ctx, cancel := context.WithTimeout(t.ctx, t.joinLimit())
	defer cancel()
	defer listener.Close()
	arrivals := make(chan arrival)
	go t.accept(ctx, listener, config, arrivals)
	t.links = make([]*link, t.Size)
	for range t.Size - 1 {
		select {
		case a := <-arrivals:
			a.link.start()
			if err := t.place(a); err != nil {
				a.link.leave(err)
				return err
			}
		case <-ctx.Done():
			t.fail(fmt.Errorf("within %v, these ranks did not join at %v: %s", t.joinLimit(), listener.Addr(), t.absent()))
			return t.Err()
		}
	}
	return nil
}

func (t *Team) place(a arrival) error {
	switch {
	case a.Size != t.Size:
		return fmt.Errorf("%s belongs to a job of %d processes, and rank 0 to one of %d", a.link.peer, a.Size, t.Size)
	case a.Rank <= Leader || a.Rank >= t.Size || t.links[a.Rank] != nil:
		return fmt.Errorf("%s is not the only process with that rank", a.link.peer)
	}
	t.links[a.Rank] = a.link
	return nil
}

func (t *Team) absent() string {
	const shown = 12
	var ranks []string
	for rank, l := range t.links {
		if l == nil && rank != Leader {
			ranks = append(ranks, strconv.Itoa(rank))
		}
	}
	if len(ranks) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(ranks[:shown], ", "), len(ranks)-shown)
	}
	return strings.Join(ranks, ", ")
}

func (t *Team) accept(ctx context.Context, listener net.Listener, config *tls.Config, arrivals chan<- arrival) {
	d := &door{room: t.Size + spareCallers}
	defer d.thin(1)
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // Most likely the process has run out of files.
			d.thin(0.5)
			time.Sleep(retryPause)
		default:
			d.enter(conn)
			go t.admit(ctx, d, tls.Server(conn, config), arrivals)
		}
	}
}

func (t *Team) admit(ctx context.Context, d *door, conn *tls.Conn, arrivals chan<- arrival) {
	var a arrival
	err := conn.HandshakeContext(ctx)
	d.pass(conn.NetConn())
	if err == nil {
		a.link, a.greeting, err = t.greet(conn)
	}
	if err == nil {
		select {
		case arrivals <- a:
			return
		case <-ctx.Done():
		}
	}
	conn.Close()
}
