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
	"github.com/spf13/pflag"

	"github.com/fabricsim/fabricsim/scenarios"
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

const meetingHelp = `Under srun, ranks find each other by a file in the working folder, which all hosts must share.
Otherwise give all ranks the address of rank 0 with --rendezvous, and a secret of your own in
` + team.SecretVariable + ` or --secret-file.`

// replaying holds the state of a command that runs on RDMA devices.
type replaying struct {
	*application
	replay.Replayer
	local, listDevices, unpinned bool
	rendezvous                   team.Rendezvous
	secretFile                   string
	devices                      []string
	gidIndex                     uint8
	provider                     ibverbs.Provider
	seat                         team.Seat
}

func (a *application) replayCommand() *cobra.Command {
	r := &replaying{application: a}
	command := &cobra.Command{
		Use: "replay SCENARIO", Short: "What does real hardware do?",
		Long: `Run a scenario's schedules on RDMA devices, one process for each rank, and check every rank's data.

` + meetingHelp,
		Example: `  fabricsim replay --list-devices
  fabricsim replay allreduce --local --set job.ranks=4 --set job.size=8B..1MiB
  srun -N 64 fabricsim replay mine.yaml
  mpirun -n 64 fabricsim replay mine.yaml --rendezvous node01:7471 --secret-file ~/.replay-secret`,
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
	flags.BoolVar(&a.options.Traffic, "traffic", false, "add the messages and bytes that were counted between each two ranks")
	r.addHardwareFlags(flags)
	return a.addStudyFlags(command)
}

func (r *replaying) addHardwareFlags(flags *pflag.FlagSet) {
	flags.StringVar(&r.rendezvous.Address, "rendezvous", "", "the `HOST:PORT` on which rank 0 listens (default: $"+team.AddressVariable+")")
	flags.StringVar(&r.secretFile, "secret-file", "", "read the job's secret from `FILE` (default: it is in $"+team.SecretVariable+")")
	flags.StringSliceVar(&r.devices, "device", nil, "use `DEVICE[:PORT]`, one for each rail (default: the fastest active ports)")
	flags.Uint8Var(&r.gidIndex, "gid-index", 0, "address ports by GID `N` (default: by LID on InfiniBand, by RoCE v2 on Ethernet)")
	flags.Uint8Var(&r.provider.ServiceLevel, "service-level", 0, "send at service level `N`, from 0 to 15")
	flags.Uint8Var(&r.provider.TrafficClass, "traffic-class", 0, "send in traffic class `N`: on RoCE, 4 times the DSCP plus the ECN bits")
	flags.Uint16Var(&r.provider.PKey, "pkey", 0, "use the partition with this `KEY`, such as 0x8001 (default: the port's first)")
	flags.DurationVar(&r.provider.RetryTimeout, "retry-timeout", ibverbs.DefaultRetryTimeout, "send a packet again after this long, rounded up to 4.096us times a power of two")
	flags.BoolVar(&r.provider.StrictOrdering, "no-relaxed-ordering", false, "register memory without PCIe relaxed ordering")
	flags.BoolVar(&r.provider.OwnQueues, "no-srq", false, "give each connection its own receive queue, as devices without shared ones have")
	flags.BoolVar(&r.unpinned, "no-pin", false, "do not pin ranks that the launcher has left free")
	flags.IntVar(&r.Warmup, "warmup", 5, "run each case `N` times before timing it")
	flags.IntVar(&r.Timed, "iterations", 20, "time each case `N` times")
	flags.DurationVar(&r.rendezvous.Patience, "timeout", team.DefaultPatience, "give up when a rank is silent, or all are stuck, for this long")
}

// readFlags checks those of addHardwareFlags, and finds this process's seat.
func (r *replaying) readFlags(command *cobra.Command) (err error) {
	const lastServiceLevel, keyBits = 15, 0x7fff
	if command.Flags().Changed("gid-index") {
		r.provider.GIDIndex = new(int(r.gidIndex))
	}
	switch p := &r.provider; {
	case r.Warmup < 0 || r.Timed < 1 || max(r.Warmup, r.Timed) > maxRuns:
		return invalid("--warmup takes 0 to %d runs, and --iterations 1 to as many", maxRuns)
	case r.rendezvous.Patience < time.Second || r.rendezvous.Patience > 24*time.Hour:
		return invalid("--timeout takes a time from 1s to 24h")
	case p.ServiceLevel > lastServiceLevel:
		return invalid("--service-level takes 0 to %d", lastServiceLevel)
	case command.Flags().Changed("pkey") && p.PKey&keyBits == 0:
		return invalid("--pkey takes a partition's key from 0x0001 to 0xffff, other than 0x8000; it is not an index")
	case p.RetryTimeout <= 0 || p.RetryTimeout > ibverbs.MaxRetryTimeout:
		return invalid("--retry-timeout takes a time above 0, up to %v", ibverbs.MaxRetryTimeout.Truncate(time.Second))
	case r.local && r.rendezvous.Address+r.secretFile != "":
		return invalid("--local meets on loopback with a fresh secret, so it takes no --rendezvous or --secret-file")
	}
	r.files.Reads(r.secretFile)
	r.Assemble = r.launch
	if r.local || r.listDevices {
		return nil
	}
	r.Assemble = r.join
	if r.seat, err = team.FindSeat(os.Getenv); err != nil && !errors.Is(err, team.ErrNoLauncher) {
		return invalid("%w", err)
	}
	return nil
}

func (r *replaying) run(command *cobra.Command, args []string) error {
	switch err := r.readFlags(command); {
	case err != nil:
		return err
	case r.listDevices:
		return r.list()
	case r.seat.Rank == team.Leader:
		return r.lead(command, args)
	}
	document, err := r.load(args)
	if err == nil {
		_, err = r.Replay(command.Context(), document, r.quietOptions(command))
	}
	return err
}

func (r *replaying) quietOptions(command *cobra.Command) scenarios.Options {
	options, _ := r.studyOptions(command)
	options.Progress = nil
	return options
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

// findRails leaves the choice to the caller if no rails are asked for.
func (r *replaying) findRails(rails int) (*verbs.Process, error) {
	process := &verbs.Process{Provider: r.provider, Pins: !r.unpinned}
	if rails == 0 {
		return process, nil
	}
	if len(r.devices) > 0 && len(r.devices) != rails {
		return nil, invalid("--device names %d ports and the fabric has %d rails; see fabric.rails", len(r.devices), rails)
	}
	ports, err := r.provider.Ports()
	if err == nil {
		process.Rails, err = device.Choose(ports, r.devices, rails)
	}
	return process, err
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
	meeting.Notice = team.FindNotice(os.Getenv, r.seat, ".")
	switch {
	case err != nil:
		return err
	case meeting.Secret == "" && r.secretFile != "":
		return fmt.Errorf("%s holds no secret", r.secretFile)
	case meeting.Notice != nil:
	case meeting.Address == "":
		return errors.New("say where rank 0 is to listen, with --rendezvous HOST:PORT")
	case meeting.Secret == "":
		return fmt.Errorf("give all ranks one secret, in %s or --secret-file; 'openssl rand -hex 16' makes one", team.SecretVariable)
	}
	return meeting.Validate()
}
