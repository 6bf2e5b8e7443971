// Package teamtest makes teams whose processes are goroutines.
package teamtest

import (
	"crypto/rand"
	"errors"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/fabricsim/fabricsim/sim/verbs/team"
)

// Rendezvous picks a free port on loopback, and a secret.
func Rendezvous(t testing.TB, patience time.Duration) team.Rendezvous {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return team.Rendezvous{Address: listener.Addr().String(), Secret: rand.Text(), Patience: patience}
}

// Join gives each rank's view of a new team. They leave when the test ends.
func Join(t testing.TB, size int, patience time.Duration) []*team.Team {
	t.Helper()
	rendezvous := Rendezvous(t, patience)
	teams := make([]*team.Team, size)
	errs := make([]error, size)
	var group sync.WaitGroup
	for rank := range size {
		group.Go(func() {
			teams[rank], errs[rank] = team.Join(t.Context(), team.Seat{Rank: rank, Size: size}, rendezvous)
		})
	}
	group.Wait()
	if errors.Join(errs...) != nil {
		t.Fatal(errors.Join(errs...))
	}
	t.Cleanup(func() { teams[team.Leader].Leave(nil) })
	return teams
}
