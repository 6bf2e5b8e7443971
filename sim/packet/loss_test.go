package packet_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/fabricsim/fabricsim/sim/internal/enginetest"
	"github.com/fabricsim/fabricsim/sim/packet"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// losing has host 1's link lose the packets at the given places in the order of arrival, from zero.
func losing(recovery packet.Recovery, places ...int) *enginetest.Rig {
	seen := -1
	return oneSwitch(4, us, packet.Config{
		Recovery: recovery, Retries: 7, Timeout: 100 * us,
		Random: func() *rand.Rand { return rand.New(rand.NewPCG(1, 1)) },
		LossOn: func(l topology.LinkID) float64 {
			if l != 1 {
				return 0
			}
			seen++
			if len(places) == 0 || places[0] != seen {
				return 0
			}
			places = places[1:]
			return 1
		},
	})
}

// Packet 10 is lost. Packet 11 ends at slot 12, and its complaint is back a round trip of 50 slots
// later, when 62 packets have left and the next is ready. So going back repeats 53.
func TestALaterPacketRevealsALoss(t *testing.T) {
	for recovery, repeats := range map[packet.Recovery]int{packet.SelectiveRepeat: 1, packet.GoBackN: 53} {
		r := losing(recovery, 10)
		r.Send(1, 0, 1, 200*kilobyte)
		equal(t, "the time", finish(t, r, 1), 2*us+slot.Times(200+repeats))
		equal(t, "the sends", counts(r).Sent, int64(200+repeats))
	}
}

func TestOnlyATimeoutRevealsTheLastPacketsLoss(t *testing.T) {
	for _, recovery := range packet.Recovery("").Choices() {
		r := losing(recovery, 9, 10)
		r.Send(1, 0, 1, 10*kilobyte)
		equal(t, "the time", finish(t, r, 1), 2*us+10*slot+2*(100*us+2*us+slot))
	}
}

func TestTheRetryLimitEndsATransfer(t *testing.T) {
	for _, recovery := range packet.Recovery("").Choices() {
		r := losing(recovery, 0, 1, 2, 3, 4, 5, 6)
		r.Send(1, 0, 1, kilobyte)
		finish(t, r, 1)

		r = losing(recovery, 0, 1, 2, 3, 4, 5, 6, 7)
		r.Send(1, 0, 1, kilobyte)
		exhausted, found := errors.AsType[*packet.RetryError](r.Run())
		if !found {
			t.Fatalf("%s went on after 7 retries", recovery)
		}
		equal(t, "the error", *exhausted, packet.RetryError{Link: "s1.0 -> h1", Retries: 7, At: 8 * (102*us + slot)})
	}
}

func TestAMulticastRepairsOnlyThoseWhoMissedAPacket(t *testing.T) {
	for source, want := range [][4]units.Bytes{
		{102, 102, 100, 100}, // Host 1 alone misses two packets.
		{100, 106, 100, 100}, // Host 1 sends, so all three miss them, and each gets its own repeats.
	} {
		r := losing(packet.GoBackN, 3, 20)
		tree := []topology.Channel{topology.LinkID(source).Up(), topology.LinkID(1 - source).Down(), topology.LinkID(2).Down(), topology.LinkID(3).Down()}
		r.Start(1, 0, r.Over(tree, 2, 100*kilobyte))
		finish(t, r, 1)
		for _, c := range tree {
			equal(t, "the load of "+r.Fabric.ChannelName(c), r.Carried(c), want[c.Link()]*kilobyte)
		}
	}
}
