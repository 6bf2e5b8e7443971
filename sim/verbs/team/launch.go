package team

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"
)

// Launch makes this process the leader of a job on this host, which meets on loopback with a fresh
// secret. Each other rank runs a command, which finds its seat and rendezvous in the environment.
func Launch(ctx context.Context, size int, patience time.Duration, command func(context.Context) *exec.Cmd) (*Team, error) {
	secret := rand.Text()
	config, err := credentials(secret)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	t := newTeam(ctx, Seat{Leader, size}, cmp.Or(patience, DefaultPatience))
	living, kill := context.WithCancel(context.WithoutCancel(ctx))
	var children sync.WaitGroup
	t.reap = func() {
		kill()
		children.Wait()
	}
	for rank := 1; rank < size; rank++ {
		child := command(living)
		child.Env = append(child.Environ(), fmt.Sprint(RankVariable, "=", rank), fmt.Sprint(SizeVariable, "=", size),
			fmt.Sprint(AddressVariable, "=", listener.Addr()), SecretVariable+"="+secret)
		children.Go(func() { t.mind(rank, child) })
	}
	return t.joined(t.lead(listener, config))
}

// mind runs a child to its end.
func (t *Team) mind(rank int, child *exec.Cmd) {
	runtime.LockOSThread() // The child dies with the thread that started it.
	defer runtime.UnlockOSThread()
	var complaint strings.Builder
	child.Stderr = &complaint
	child.SysProcAttr = dieWithParent()
	child.WaitDelay = farewellLimit
	if err := child.Run(); err != nil {
		firstLine, _, _ := strings.Cut(complaint.String(), "\n")
		t.fail(fmt.Errorf("%s died (%s)", name(rank, t.Host), strings.TrimSuffix(err.Error()+"; "+firstLine, "; ")))
	}
}
