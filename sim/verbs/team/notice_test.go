//go:build unix

package team_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fabricsim/fabricsim/sim/verbs/team"
)

func slurmStep(nodes, folder string) *team.Notice {
	environment := map[string]string{
		"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4",
		"SLURM_JOB_ID": "4711", "SLURM_STEP_ID": "2", "SLURM_STEP_NODELIST": nodes, "SLURMD_NODENAME": "node01", "SLURM_LAUNCH_NODE_IPADDR": "192.0.2.1",
	}
	return team.FindNotice(func(name string) string { return environment[name] }, team.Seat{Size: 4}, folder)
}

func TestANoticeIsNamedForItsStep(t *testing.T) {
	if n := slurmStep("node[01-03]", "here"); n.Path != filepath.Join("here", ".fabricsim-4711.2.0") || !slices.Equal(n.Towards, []string{"node02", "192.0.2.1", "node01"}) {
		t.Errorf("the notice is %+v", n)
	}
	if n := team.FindNotice(func(string) string { return "" }, team.Seat{Size: 4}, "here"); n != nil {
		t.Errorf("outside Slurm the notice is %+v", n)
	}
}

func TestRanksMeetByANoticeAndLeaveNone(t *testing.T) {
	const size = 4
	folder := t.TempDir()
	errs, heard := make([]error, size), make([][]int, size)
	var group sync.WaitGroup
	for rank := range size {
		group.Go(func() {
			all, err := team.Join(t.Context(), team.Seat{Rank: rank, Size: size}, team.Rendezvous{Notice: slurmStep("node01", folder)})
			if errs[rank] = err; err != nil {
				return
			}
			defer all.Leave(nil)
			if some := all.Among([]int{0, 3, 1}); some != nil {
				heard[rank], errs[rank] = team.Gather(some, 10*some.Rank+rank)
			}
			errs[rank] = errors.Join(errs[rank], team.Meet(all))
		})
	}
	group.Wait()
	if left, _ := os.ReadDir(folder); errors.Join(errs...) != nil || len(left) > 0 || !slices.Equal(heard[0], []int{0, 13, 21}) {
		t.Errorf("the errors are %v, the folder holds %v, and the leader heard %v", errs, left, heard[0])
	}
}

func TestOnlyAPrivateNoticeIsBelieved(t *testing.T) {
	const text = "127.0.0.1:1\nlong enough for a secret"
	for name, test := range map[string]struct {
		write func(path string) error
		want  string
	}{
		"readable": {func(path string) error {
			return errors.Join(os.WriteFile(path, []byte(text), 0o600), os.Chmod(path, 0o644))
		}, "not believed"},
		"a link": {func(path string) error {
			return errors.Join(os.WriteFile(path+"2", []byte(text), 0o600), os.Symlink(path+"2", path))
		}, "not believed"},
		"empty":   {func(path string) error { return os.WriteFile(path, nil, 0o600) }, "holds no address and secret"},
		"missing": {func(string) error { return nil }, "a folder that all hosts share"},
	} {
		notice := slurmStep("node01", t.TempDir())
		if err := test.write(notice.Path); err != nil {
			t.Fatal(err)
		}
		_, err := team.Join(t.Context(), team.Seat{Rank: 1, Size: 2}, team.Rendezvous{Notice: notice, Patience: 100 * time.Millisecond})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with a notice that is %s the error is %v; want %q", name, err, test.want)
		}
	}
}
