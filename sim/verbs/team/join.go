package team

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"
)

// DefaultPatience is how long a process may be silent, unless a Rendezvous says otherwise.
const DefaultPatience = 30 * time.Second

const retryPause = 50 * time.Millisecond

// Rendezvous says where and how the processes of a job meet.
type Rendezvous struct {
	// Address is a host and port of the leader.
	Address string
	Secret  string
	// Patience is how long a process may be silent. All must have joined within twice as long.
	Patience time.Duration
	// Notice, if not nil, stands in for an Address or a Secret that is empty.
	Notice *Notice
}

// Validate finds faults in what a user gave.
func (r Rendezvous) Validate() error {
	needsAddress := r.Address != "" || r.Notice == nil
	if needsAddress {
		if err := r.checkAddress(); err != nil {
			return err
		}
	}
	needsSecret := r.Secret != "" || r.Notice == nil
	if needsSecret && len(r.Secret) < MinSecretLength {
		return fmt.Errorf("the job's secret has %d characters, and needs %d or more; make one with 'openssl rand -hex 16'", len(r.Secret), MinSecretLength)
	}
	return nil
}

func (r Rendezvous) checkAddress() error {
	host, port, err := net.SplitHostPort(r.Address)
	number, notPort := strconv.ParseUint(port, 10, 16)
	if err != nil || notPort != nil || number == 0 {
		return fmt.Errorf("the rendezvous %q is not HOST:PORT, such as node01:7471", r.Address)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		return fmt.Errorf("the rendezvous %q would listen on every address; name one of rank 0's", r.Address)
	}
	return nil
}

// Join takes a seat in a job whose processes something else has started.
func Join(ctx context.Context, seat Seat, r Rendezvous) (*Team, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	t := newTeam(ctx, seat, cmp.Or(r.Patience, DefaultPatience))
	if r.Address != "" && r.Secret != "" {
		r.Notice = nil
	}
	if seat.Rank == Leader {
		return t.joined(t.host(r))
	}
	return t.joined(t.visit(r))
}

func (t *Team) host(r Rendezvous) (err error) {
	fresh := rand.Text() // The user's own secret is never written down.
	r.Secret = cmp.Or(r.Secret, fresh)
	config, err := credentials(r.Secret)
	if err == nil && r.Address == "" {
		r.Address, err = r.Notice.ownAddress(t.ctx)
	}
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", r.Address)
	if err != nil {
		return fmt.Errorf("rank 0 must run on the host of the rendezvous: %w", err)
	}
	if r.Notice != nil {
		if err := r.Notice.post(listener.Addr().String(), fresh); err != nil {
			listener.Close()
			return err
		}
		defer os.Remove(r.Notice.Path)
	}
	return t.lead(listener, config)
}

func (t *Team) visit(r Rendezvous) error {
	if r.Notice != nil {
		ctx, cancel := context.WithTimeout(t.ctx, t.joinLimit())
		defer cancel()
		address, secret, err := r.Notice.await(ctx)
		if err != nil {
			return cmp.Or(t.Err(), fmt.Errorf("rank %d: %w", t.Rank, err))
		}
		r.Address = cmp.Or(r.Address, address)
		r.Secret = cmp.Or(r.Secret, secret)
	}
	config, err := credentials(r.Secret)
	if err != nil {
		return err
	}
	return t.follow(r.Address, config)
}

func (t *Team) joined(err error) (*Team, error) {
	if err != nil {
		t.Leave(err)
		return nil, err
	}
	return t, nil
}

func (t *Team) joinLimit() time.Duration { return 2 * t.Patience }

// follow calls the leader until it answers, since it may not have started yet.
func (t *Team) follow(address string, config *tls.Config) error {
	ctx, cancel := context.WithTimeout(t.ctx, t.joinLimit())
	defer cancel()
	var cause error
	for ctx.Err() == nil {
		err := t.call(ctx, address, config)
		if _, stranger := errors.AsType[*tls.CertificateVerificationError](err); stranger {
			return fmt.Errorf("rank %d: what listens at %s does not hold the same secret", t.Rank, address)
		}
		if err == nil {
			return nil
		}
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		time.Sleep(retryPause)
	}
	return cmp.Or(t.Err(), fmt.Errorf("rank %d did not reach rank 0 within %v: %w", t.Rank, t.joinLimit(), cause))
}

func (t *Team) call(ctx context.Context, address string, config *tls.Config) error {
	conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	l, _, err := t.greet(conn)
	if err != nil {
		conn.Close()
		return err
	}
	t.links = []*link{l}
	l.start()
	return nil
}
