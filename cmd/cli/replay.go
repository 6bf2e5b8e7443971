package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabricsim/fabricsim/scenarios/replay"
	"github.com/fabricsim/fabricsim/scenarios/report"
	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/ibverbs"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	maxLocalRanks = 256
	maxRuns       = 1_000_000
	// apologyLimit is how long a rank that cannot take part tries to tell the others so.
	apologyLimit = 3 * time.Second
)

// replaying holds the state of the replay command.
type replaying struct {
	*application
	replay.Replayer
	local, listDevices bool
	rendezvous         team.Rendezvous
	secretFile         string
	devices            []string
	gidIndex           uint8
	provider           ibverbs.Provider
	seat               team.Seat
}

func (a *application) replayCommand() *cobra.Command {
	r := &replaying{application: a}
	command := &cobra.Command{
		Use: "replay SCENARIO", Short: "What does real hardware do?",
		Long: `Run a scenario's schedules on RDMA devices, one process for each rank, and check every rank's data.

Under srun or mpirun, give all ranks the address of rank 0 with --rendezvous, and a secret of
your own in ` + team.SecretVariable + ` or --secret-file.`,
		Example: `  fabricsim replay --list-devices
  fabricsim replay allreduce --local --set job.ranks=4 --set job.size=8B..1MiB
  srun -n 64 fabricsim replay mine.yaml --rendezvous node01:7471 --secret-file ~/.replay-secret`,
		Args: func(command *cobra.Command, args []string) error {
			if r.listDevices {
				return cobra.NoArgs(command, args)
			}
			return a.scenarioArgument(command, args)
		},
		RunE: r.run,
	}
	flags := command.Flags()
	flags.BoolVar(&r.local, "local", false, "start all ranks on this host")
	flags.BoolVar(&r.listDevices, "list-devices", false, "list this host's RDMA devices and ports")
	flags.StringVar(&r.rendezvous.Address, "rendezvous", "", "the `HOST:PORT` on which rank 0 listens (default: $"+team.AddressVariable+")")
	flags.StringVar(&r.secretFile, "secret-file", "", "read the job's secret from `FILE` (default: it is in $"+team.SecretVariable+")")
	flags.StringSliceVar(&r.devices, "device", nil, "use `DEVICE[:PORT]`, one for each rail (default: the first active ports)")
	flags.Uint8Var(&r.gidIndex, "gid-index", 0, "address ports by GID `N` (default: by LID on InfiniBand, by RoCE v2 on Ethernet)")
	flags.IntVar(&r.Warmup, "warmup", 5, "run each case `N` times before timing it")
	flags.IntVar(&r.Timed, "iterations", 20, "time each case `N` times")
	flags.DurationVar(&r.rendezvous.Patience, "timeout", team.DefaultPatience, "give up when a rank is silent, or all are stuck, for this long")
	flags.BoolVar(&a.options.Traffic, "traffic", false, "add the messages and bytes that were counted between each two ranks")
	return a.addStudyFlags(command)
}

func (r *replaying) run(command *cobra.Command, args []string) error {
	if command.Flags().Changed("gid-index") {
		r.provider.GIDIndex = new(int(r.gidIndex))
	}
	switch {
	case r.listDevices:
		return r.list()
	case r.Warmup < 0 || r.Timed < 1 || max(r.Warmup, r.Timed) > maxRuns:
		return invalid("--warmup takes 0 to %d runs, and --iterations 1 to as many", maxRuns)
	case r.rendezvous.Patience < time.Second || r.rendezvous.Patience > 24*time.Hour:
		return invalid("--timeout takes a time from 1s to 24h")
	case r.local && r.rendezvous.Address+r.secretFile != "":
		return invalid("--local meets on loopback with a fresh secret, so it takes no --rendezvous or --secret-file")
	}
	r.files.Reads(r.secretFile)
	r.Assemble = r.launch
	if !r.local {
		var err error
		if r.seat, err = team.FindSeat(os.Getenv); err != nil && !errors.Is(err, team.ErrNoLauncher) {
			return invalid("%w", err)
		}
		r.Assemble = r.join
	}
	if r.seat.Rank == team.Leader {
		return r.lead(command, args)
	}
	document, err := r.load(args)
	if err == nil {
		options, _ := r.studyOptions(command)
		options.Progress = nil
		_, err = r.Replay(command.Context(), document, options)
	}
	return err
}

func (r *replaying) list() error {
	ports, err := r.provider.Ports()
	if err != nil {
		return err
	}
	return r.write(report.Ports(ports))
}

func (r *replaying) lead(command *cobra.Command, args []string) error {
	return respondOrFail(r.application, command, args, r.Replay, report.Replays, func(result *replay.Replayed) error {
		if result.Fault == "" {
			return nil
		}
		return errors.New(result.Fault)
	})
}

func (r *replaying) findRails(rails int) (*verbs.Process, error) {
	if len(r.devices) > 0 && len(r.devices) != rails {
		return nil, invalid("--device names %d ports and the fabric has %d rails; see fabric.rails", len(r.devices), rails)
	}
	ports, err := r.provider.Ports()
	if err == nil {
		ports, err = device.Choose(ports, r.devices, rails)
	}
	return &verbs.Process{Provider: r.provider, Rails: ports}, err
}

// launch starts the other ranks as copies of this command.
func (r *replaying) launch(ctx context.Context, ranks, rails int) (*verbs.Process, error) {
	process, err := r.findRails(rails)
	if err != nil {
		return nil, err
	}
	if ranks > maxLocalRanks {
		return nil, invalid("--local starts at most %d ranks, and the job has %d; see job.ranks", maxLocalRanks, ranks)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	endOfFlags := slices.Index(append(slices.Clone(r.args), "--"), "--")
	args := slices.Insert(slices.Clone(r.args), endOfFlags, "--local=false")
	process.Team, err = team.Launch(ctx, ranks, r.rendezvous.Patience, func(ctx context.Context) *exec.Cmd { return exec.CommandContext(ctx, self, args...) })
	return process, err
}

// join takes the seat that srun, mpirun or launch gave this process.
func (r *replaying) join(ctx context.Context, ranks, rails int) (*verbs.Process, error) {
	process, unfit := r.findRails(rails)
	switch err := r.findRendezvous(); {
	case r.seat.Size == 0:
		return nil, cmp.Or(unfit, invalid("add --local to start all ranks on this host, or start replay with srun or mpirun"))
	case r.seat.Size < ranks:
		return nil, invalid("the job has %d ranks, but %d processes were started; see job.ranks", ranks, r.seat.Size)
	case err != nil:
		return nil, invalid("%w", err)
	case unfit != nil:
		brief, cancel := context.WithTimeout(ctx, apologyLimit)
		defer cancel()
		if t, err := team.Join(brief, r.seat, r.rendezvous); err == nil {
			t.Leave(t.Blame(unfit))
		}
		return nil, fmt.Errorf("rank %d: %w", r.seat.Rank, unfit)
	}
	var err error
	process.Team, err = team.Join(ctx, r.seat, r.rendezvous)
	return process, err
}

func (r *replaying) findRendezvous() (err error) {
	meeting := &r.rendezvous
	meeting.Secret = os.Getenv(team.SecretVariable)
	if r.secretFile != "" {
		meeting.Secret, err = textfile.Read(r.secretFile, 4*units.KiB)
	}
	meeting.Address = cmp.Or(meeting.Address, os.Getenv(team.AddressVariable))
	meeting.Secret = strings.TrimSpace(meeting.Secret)
	switch {
	case err != nil:
		return err
	case meeting.Address == "":
		return errors.New("say where rank 0 is to listen, with --rendezvous HOST:PORT")
	case meeting.Secret == "":
		return fmt.Errorf("give all ranks one secret, in %s or --secret-file; 'openssl rand -hex 16' makes one", team.SecretVariable)
	}
	return meeting.Validate()
}
