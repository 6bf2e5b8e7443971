package team

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Variables of the environment. Launch sets all four.
const (
	RankVariable    = "FABRICSIM_RANK"
	SizeVariable    = "FABRICSIM_RANKS"
	AddressVariable = "FABRICSIM_RENDEZVOUS"
	SecretVariable  = "FABRICSIM_SECRET"
)

// Seat is a process's place in a job.
type Seat struct{ Rank, Size int }

// ErrNoLauncher is returned when the environment gives no rank.
var ErrNoLauncher = errors.New("the environment gives no rank")

// launchers has Slurm last, since an mpirun inside an allocation inherits Slurm's variables.
var launchers = []struct{ rank, size string }{
	{RankVariable, SizeVariable},
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
	{"PMI_RANK", "PMI_SIZE"},
	{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
	{"SLURM_PROCID", "SLURM_NTASKS"},
}

// FindSeat reads what srun, mpirun or Launch has put in the environment.
func FindSeat(getenv func(name string) string) (Seat, error) {
	for _, l := range launchers {
		rankText, sizeText := getenv(l.rank), getenv(l.size)
		if rankText == "" || sizeText == "" {
			continue
		}
		rank, badRank := strconv.Atoi(rankText)
		size, badSize := strconv.Atoi(sizeText)
		if badRank != nil || badSize != nil || rank < 0 || rank >= size || size > schedule.MaxRanks {
			return Seat{}, fmt.Errorf("%s=%q and %s=%q are not a rank and a number of ranks", l.rank, rankText, l.size, sizeText)
		}
		return Seat{rank, size}, nil
	}
	return Seat{}, ErrNoLauncher
}
