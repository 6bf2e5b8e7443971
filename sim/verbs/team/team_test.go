package team_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/sim/verbs/team/teamtest"
)

// TestMain plays a follower if Launch started the binary. Rank 2 then does what the argument says.
func TestMain(m *testing.M) {
	seat, err := team.FindSeat(os.Getenv)
	if os.Getenv(team.RankVariable) == "" || err != nil {
		os.Exit(m.Run())
	}
	if seat.Rank == 2 && os.Args[1] == "complain" {
		fmt.Fprintln(os.Stderr, "no such file")
		os.Exit(2)
	}
	t, err := team.Join(context.Background(), seat, team.Rendezvous{Address: os.Getenv(team.AddressVariable), Secret: os.Getenv(team.SecretVariable)})
	if err != nil || team.Meet(t) != nil || seat.Rank == 2 && os.Args[1] == "die" {
		os.Exit(1)
	}
	if _, err = team.Gather(t, seat.Rank); err == nil {
		t.Leave(nil)
	}
	time.Sleep(time.Hour) // The leader must end it.
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v; want %q", err, want)
	}
}

func TestLaunch(t *testing.T) {
	for behaviour, want := range map[string]string{"work": "", "die": "rank 2 on", "complain": "died (exit status 2; no such file)"} {
		var children []*exec.Cmd
		leader, err := team.Launch(t.Context(), 4, 0, func(ctx context.Context) *exec.Cmd {
			children = append(children, exec.CommandContext(ctx, os.Args[0], behaviour))
			return children[len(children)-1]
		})
		var ranks []int
		if err == nil {
			if err = team.Meet(leader); err == nil {
				ranks, err = team.Gather(leader, 0)
			}
			leader.Leave(err)
		}
		if want != "" {
			wantError(t, err, want)
		} else if err != nil || fmt.Sprint(ranks) != "[0 1 2 3]" {
			t.Errorf("gathered %v, %v", ranks, err)
		}
		for _, child := range children {
			if child.Process != nil && child.ProcessState == nil {
				t.Errorf("after %s, process %d is left", behaviour, child.Process.Pid)
			}
		}
	}
}

func TestExchangeAmongTheFirst(t *testing.T) {
	var group sync.WaitGroup
	for rank, own := range teamtest.Join(t, 4, 0) {
		group.Go(func() {
			if rank < 3 {
				got, err := team.Exchange(own.First(3), map[int]int{(rank + 1) % 3: 10 * rank})
				if from := (rank + 2) % 3; err != nil || !maps.Equal(got, map[int]int{from: 10 * from}) {
					t.Errorf("rank %d got %v, %v", rank, got, err)
				}
			}
			if got, err := team.Broadcast(own, fmt.Sprint("from ", rank)); err != nil || got != "from 0" {
				t.Errorf("rank %d got %q, %v", rank, got, err)
			}
		})
	}
	group.Wait()
}

func TestOneFailureReachesAll(t *testing.T) {
	teams := teamtest.Join(t, 3, 0)
	teams[2].Leave(teams[2].Blame(errors.New("out of luck")))
	err := team.Meet(teams[0])
	teams[0].Leave(err)
	wantError(t, team.Meet(teams[1]), "rank 2 on "+teams[2].Host+": out of luck")
}

// joinLater gives the outcome of a Join when it is asked for.
func joinLater(t *testing.T, seat team.Seat, r team.Rendezvous) func() (*team.Team, error) {
	join := sync.OnceValues(func() (*team.Team, error) { return team.Join(t.Context(), seat, r) })
	go func() { _, _ = join() }()
	t.Cleanup(func() {
		if joined, err := join(); err == nil {
			joined.Leave(nil)
		}
	})
	return join
}

func dial(t *testing.T, address string) net.Conn {
	for {
		if conn, err := net.Dial("tcp", address); err == nil {
			t.Cleanup(func() { conn.Close() })
			return conn
		}
		time.Sleep(time.Millisecond)
	}
}

func TestStrangersDoNotHoldUpTheJob(t *testing.T) {
	r := teamtest.Rendezvous(t, 0)
	leader := joinLater(t, team.Seat{Rank: 0, Size: 2}, r)
	oldest := dial(t, r.Address)
	fmt.Fprint(dial(t, r.Address), "GET / HTTP/1.0\r\n\r\n")
	for range 150 { // More than there is room for.
		dial(t, r.Address)
	}
	if _, err := oldest.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest silent connection got %v; want it closed", err)
	}
	wrong := r
	wrong.Secret += "x"
	_, err := team.Join(t.Context(), team.Seat{Rank: 1, Size: 2}, wrong)
	wantError(t, err, "does not hold the same secret")

	_, err = joinLater(t, team.Seat{Rank: 1, Size: 2}, r)()
	if _, leaderErr := leader(); errors.Join(err, leaderErr) != nil {
		t.Fatal(err, leaderErr)
	}
	if conn, err := net.Dial("tcp", r.Address); err == nil {
		conn.Close()
		t.Error("it still listens after all have joined")
	}
}

// relay passes on one connection while it is not frozen, and keeps all that the caller sent.
type relay struct {
	sync.Mutex
	said   strings.Builder
	frozen bool
}

func (r *relay) Write(p []byte) (int, error) {
	r.Lock()
	defer r.Unlock()
	if r.frozen {
		return 0, io.ErrClosedPipe
	}
	return r.said.Write(p)
}

func TestSecretIsNotSentAndSilenceIsNamed(t *testing.T) {
	t.Parallel()
	r := teamtest.Rendezvous(t, 2*time.Second)
	leader := joinLater(t, team.Seat{Rank: 0, Size: 2}, r)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	back, between := dial(t, r.Address), new(relay)
	r.Address = listener.Addr().String()
	joinLater(t, team.Seat{Rank: 1, Size: 2}, r)
	front, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer front.Close()
	go func() { _, _ = io.Copy(io.MultiWriter(between, back), front) }()
	go func() { _, _ = io.Copy(front, back) }()
	joined, err := leader()
	if err != nil {
		t.Fatal(err)
	}
	between.Lock()
	between.frozen = true
	if strings.Contains(between.said.String(), r.Secret) {
		t.Error("the secret was sent in the clear")
	}
	between.Unlock()
	wantError(t, team.Meet(joined), "rank 1 on "+joined.Host+" has been silent for 2s")
}

func TestFaultyJobs(t *testing.T) {
	t.Parallel()
	for want, followers := range map[string][]team.Seat{
		"did not join at":                        nil,
		"is not the only process with that rank": {{Rank: 1, Size: 3}, {Rank: 1, Size: 3}},
		"belongs to a job of 2 processes":        {{Rank: 1, Size: 2}},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := teamtest.Rendezvous(t, 0)
			if followers == nil {
				r.Patience = time.Millisecond
			}
			for _, seat := range followers {
				joinLater(t, seat, r)
			}
			_, err := team.Join(t.Context(), team.Seat{Size: 3}, r)
			wantError(t, err, want)
		})
	}
}

func TestValidate(t *testing.T) {
	secret := strings.Repeat("x", team.MinSecretLength)
	for address, want := range map[string]string{":7471": "every address", "0.0.0.0:1": "every address", "[::]:1": "every address", "node": "HOST:PORT", "node:0": "HOST:PORT"} {
		wantError(t, team.Rendezvous{Address: address, Secret: secret}.Validate(), want)
	}
	wantError(t, team.Rendezvous{Address: "node:1", Secret: secret[1:]}.Validate(), "needs 16 or more")
}

func ExampleFindSeat() {
	environment := map[string]string{"SLURM_PROCID": "1", "SLURM_NTASKS": "8", "SLURM_STEP_NUM_TASKS": "4"}
	getenv := func(name string) string { return environment[name] }
	fmt.Println(team.FindSeat(getenv))
	environment["OMPI_COMM_WORLD_RANK"], environment["OMPI_COMM_WORLD_SIZE"] = "5", "6"
	fmt.Println(team.FindSeat(getenv))
	environment["OMPI_COMM_WORLD_RANK"] = "6"
	fmt.Println(team.FindSeat(getenv))
	// Output:
	// {1 4} <nil>
	// {5 6} <nil>
	// {0 0} OMPI_COMM_WORLD_RANK="6" and OMPI_COMM_WORLD_SIZE="6" are not a rank and a number of ranks
}
