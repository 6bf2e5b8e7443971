package team

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"
)

// A frame is one of these bytes, and for some a value in gob. A heartbeat has none, so that it
// allocates nothing while a job is being timed.
const (
	busyBeat byte = iota
	idleBeat
	mailFrame
	failureFrame
	goodbyeFrame
)

const (
	beatsPerPatience = 16
	// farewellLimit is how long a process waits for its last words to be read.
	farewellLimit = 2 * time.Second
)

// link is a connection between the leader and one follower.
type link struct {
	team    *membership
	peer    string
	conn    net.Conn
	reader  *bufio.Reader
	decoder *gob.Decoder
	// inbox is closed when the peer has gone.
	inbox chan mail
	gone  chan struct{}

	writing sync.Mutex
	writer  *bufio.Writer
	encoder *gob.Encoder
}

// greeting is what each end says first.
type greeting struct {
	Seat
	Host string
}

// greet trades greetings over a new connection.
func (t *Team) greet(conn net.Conn) (*link, greeting, error) {
	l := &link{team: t.membership, conn: conn, reader: bufio.NewReader(conn), writer: bufio.NewWriter(conn), inbox: make(chan mail, 1), gone: make(chan struct{})}
	l.decoder = gob.NewDecoder(l.reader)
	l.encoder = gob.NewEncoder(l.writer)
	var peer greeting
	err := errors.Join(conn.SetDeadline(time.Now().Add(t.Patience)), l.encoder.Encode(greeting{Seat{t.Rank, t.Size}, t.Host}), l.writer.Flush())
	if err == nil {
		err = l.decoder.Decode(&peer)
	}
	l.peer = name(peer.Rank, peer.Host)
	return l, peer, err
}

func (l *link) start() {
	go l.listen()
	go l.beat()
}

// send drops errors: a connection that takes no writes soon fails listen too, which knows why.
func (l *link) send(frame byte, value any) {
	l.writing.Lock()
	defer l.writing.Unlock()
	_ = l.conn.SetWriteDeadline(time.Now().Add(l.team.Patience))
	_ = l.writer.WriteByte(frame)
	if value != nil {
		_ = l.encoder.Encode(value)
	}
	_ = l.writer.Flush()
}

func (l *link) receive() (mail, error) {
	select {
	case letters, open := <-l.inbox:
		if open {
			return letters, nil
		}
		l.team.fail(fmt.Errorf("%s left before the end", l.peer))
	case <-l.team.ctx.Done():
	}
	return nil, l.team.Err()
}

func (l *link) beat() {
	m := l.team
	period := m.Patience / beatsPerPatience
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-l.gone:
			return
		case <-ticker.C:
		}
		since := m.waitingSince.Load()
		frame := idleBeat
		busy := since == 0 || m.age()-since < int64(period)
		if busy {
			m.busyAt.Store(m.age())
		}
		if busy || m.seat == Leader && m.Standstill() < 2*period { // The leader speaks for all.
			frame = busyBeat
		}
		l.send(frame, nil)
	}
}

func (l *link) listen() {
	defer close(l.gone)
	defer l.conn.Close()
	defer close(l.inbox)
	switch err := l.readFrames(); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		l.team.fail(fmt.Errorf("%s has been silent for %v: it has stopped, or its host or link is down", l.peer, l.team.Patience))
	case err != nil:
		l.team.fail(fmt.Errorf("%s died or lost its connection", l.peer))
	}
}

// readFrames returns nil after the peer's last words.
func (l *link) readFrames() error {
	for {
		if err := l.conn.SetReadDeadline(time.Now().Add(l.team.Patience)); err != nil {
			return err
		}
		frame, err := l.reader.ReadByte()
		switch {
		case err != nil || frame == goodbyeFrame:
			return err
		case frame == busyBeat:
			l.team.busyAt.Store(l.team.age())
		case frame == mailFrame:
			var letters mail
			if err := l.decoder.Decode(&letters); err != nil {
				return err
			}
			select {
			case l.inbox <- letters:
			case <-l.team.ctx.Done():
			}
		case frame == failureFrame:
			var text string
			if err = l.decoder.Decode(&text); err == nil {
				l.team.fail(errors.New(text))
			}
			return err
		}
	}
}

// leave waits for the peer to hang up, since closing first may discard what it has not yet read.
func (l *link) leave(err error) {
	defer time.AfterFunc(farewellLimit, func() { l.conn.Close() }).Stop()
	if err == nil {
		l.send(goodbyeFrame, nil)
	} else {
		l.send(failureFrame, err.Error())
	}
	<-l.gone
}
