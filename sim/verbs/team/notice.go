package team

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// Notice is a file in which the leader tells the others its address and a secret, until all have joined.
// Only its owner can read it, and the others believe only one that is their own user's.
type Notice struct {
	Path string
	// Towards names hosts that share a network with the leader's. Without any, all ranks are on that one.
	Towards []string
}

// FindNotice names a file in a folder for a step of a Slurm job. It is nil unless srun gave the seat.
func FindNotice(getenv func(name string) string, seat Seat, folder string) *Notice {
	if getenv("SLURM_PROCID") != strconv.Itoa(seat.Rank) || getenv("SLURM_STEP_NUM_TASKS") != strconv.Itoa(seat.Size) {
		return nil
	}
	job, notJob := strconv.ParseUint(getenv("SLURM_JOB_ID"), 10, 64)
	step, notStep := strconv.ParseUint(getenv("SLURM_STEP_ID"), 10, 64)
	nodes, notNodes := hostlist.Expand(getenv("SLURM_STEP_NODELIST"))
	if errors.Join(notJob, notStep, notNodes) != nil || len(nodes) == 0 {
		return nil
	}
	restarts, _ := strconv.Atoi(getenv("SLURM_RESTART_COUNT")) // It is not set before the first.
	n := &Notice{Path: filepath.Join(folder, fmt.Sprintf(".fabricsim-%d.%d.%d", job, step, restarts))}
	own := getenv("SLURMD_NODENAME")
	other := slices.IndexFunc(nodes, func(node string) bool { return node != own })
	if other >= 0 && len(nodes) > 1 {
		// Slurm's names of nodes need not be known to the resolver.
		n.Towards = []string{nodes[other], getenv("SLURM_LAUNCH_NODE_IPADDR"), own}
	}
	return n
}

// ownAddress is the one from which this host reaches the others, with any port.
func (n *Notice) ownAddress(ctx context.Context) (string, error) {
	if n.Towards == nil {
		return "127.0.0.1:0", nil
	}
	for _, host := range n.Towards {
		conn, err := new(net.Dialer).DialContext(ctx, "udp", net.JoinHostPort(host, "9")) // That sends nothing, and picks a route.
		if err != nil {
			continue
		}
		own, err := netip.ParseAddrPort(conn.LocalAddr().String())
		conn.Close()
		if err == nil && !own.Addr().IsLoopback() {
			return netip.AddrPortFrom(own.Addr(), 0).String(), nil
		}
	}
	return "", fmt.Errorf("rank 0 finds no route to %s; give it an address of its own with --rendezvous", n.Towards[0])
}

func (n *Notice) post(address, secret string) error {
	file, err := os.CreateTemp(filepath.Dir(n.Path), filepath.Base(n.Path)+".*") // For its owner alone.
	if err == nil {
		defer os.Remove(file.Name())
		_, err = fmt.Fprintf(file, "%s\n%s", address, secret)
		err = errors.Join(err, file.Close())
	}
	if err == nil {
		err = os.Rename(file.Name(), n.Path)
	}
	if err != nil {
		return fmt.Errorf("rank 0 cannot tell the others where it is; start in a folder that you can write to: %w", err)
	}
	return nil
}

func (n *Notice) await(ctx context.Context) (address, secret string, err error) {
	for ; ctx.Err() == nil; time.Sleep(retryPause) {
		if folder, err := os.Open(filepath.Dir(n.Path)); err == nil { // NFS then forgets that the file was missing.
			folder.Close()
		}
		address, secret, err = n.read()
		if !errors.Is(err, fs.ErrNotExist) {
			return address, secret, err
		}
	}
	return "", "", fmt.Errorf("rank 0 has not written %s; start in a folder that all hosts share, or give --rendezvous and a secret", n.Path)
}

func (n *Notice) read() (address, secret string, err error) {
	const longest = 1 << 13
	listed, err := os.Lstat(n.Path)
	if err != nil {
		return "", "", err
	}
	foreign := fmt.Errorf("%s is not a file of yours that only you can read, so it is not believed", n.Path)
	if !listed.Mode().IsRegular() || !isPrivate(listed) {
		return "", "", foreign
	}
	file, err := os.Open(n.Path)
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !isPrivate(opened) {
		return "", "", foreign
	}
	text, err := io.ReadAll(io.LimitReader(file, longest))
	if err != nil {
		return "", "", err
	}
	address, secret, _ = strings.Cut(string(text), "\n")
	if (Rendezvous{Address: address, Secret: secret}).Validate() != nil {
		return "", "", fmt.Errorf("%s holds no address and secret; remove it", n.Path)
	}
	return address, secret, nil
}
