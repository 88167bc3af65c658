package cluster

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/cluster/membership"
	"github.com/vowq/vowq/internal/cluster/transport"

	"github.com/vowq/vowq/internal/store"
)

const (
	tickInterval   = 30 * time.Millisecond
	heartbeatTicks = 3
	electionTicks  = 20
	// peerTimeout is how long a node may go unheard before it counts as gone. A
	// follower stands for election after one to two times this.
	peerTimeout = electionTicks * tickInterval
	// commitTimeout ends a leadership whose disks take no entry although its
	// nodes still answer.
	commitTimeout = 10 * time.Second
	// callTimeout bounds a question to another node, with its connection.
	callTimeout = 2 * time.Second
	// reportInterval spaces the log lines about something that keeps failing.
	reportInterval = 10 * time.Second

	maxMembers = 9
)

// A Peer is a node's name, and the address at which the others reach it.
type Peer struct{ Name, Address string }

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

func (p Peer) check() error {
	const maxAddressLength = 300
	if !namePattern.MatchString(p.Name) {
		return fmt.Errorf("a node's name is 1 to 64 letters, digits, dots, hyphens and underscores, not %.80q", p.Name)
	}
	host, port, err := net.SplitHostPort(p.Address)
	number, bad := strconv.ParseUint(port, 10, 16)
	if err != nil || bad != nil || number == 0 || host == "" || len(p.Address) > maxAddressLength {
		return fmt.Errorf("the address of node %s is HOST:PORT, not %.80q", p.Name, p.Address)
	}
	return nil
}

// Config is what a node is told.
type Config struct {
	// Name is this node's, and is among Peers.
	Name string
	// Peers are the nodes that found the cluster together. Later they are where this node looks for it. An
	// address here overrides the one that the cluster has recorded, unless the cluster knows that the node
	// has moved away from it.
	Peers []Peer
	// Listen is the address to bind, if that is not the one in Peers.
	Listen string
	// Secret is the same on every node.
	Secret []byte
	// AlsoSecret is taken from other nodes too, while the secret is rotated.
	AlsoSecret []byte
	// Version names this release, for people.
	Version string

	Dir    string
	Store  store.Options
	Logger *slog.Logger // nil discards

	// NewMachine returns an empty state for the store.
	NewMachine func(*store.Store) Machine
	// OnTunnel takes over the far end of a [Route.Dial]. It runs on a goroutine of
	// its own, and the connection is closed when it returns.
	OnTunnel func(purpose string, conn net.Conn)

	format int // lets a test play an older release
}

// Check refuses names, addresses and secrets that cannot work.
func (c Config) Check() error {
	if len(c.Peers) > maxMembers {
		return fmt.Errorf("a cluster has at most %d nodes, not %d", maxMembers, len(c.Peers))
	}
	for i, p := range c.Peers {
		if err := p.check(); err != nil {
			return err
		}
		if j := slices.IndexFunc(c.Peers, func(q Peer) bool { return q.Name == p.Name || q.Address == p.Address }); j < i {
			return fmt.Errorf("%s=%s and %s=%s are not two nodes", c.Peers[j].Name, c.Peers[j].Address, p.Name, p.Address)
		}
	}
	if c.addressOf(c.Name) == "" {
		return fmt.Errorf("--peers has to include this node, as %s=HOST:PORT", c.Name)
	}
	if c.AlsoSecret != nil && len(c.AlsoSecret) < transport.MinSecretSize {
		return fmt.Errorf(`the peer secret after "also" has %d bytes, and needs at least %d`, len(c.AlsoSecret), transport.MinSecretSize)
	}
	if len(c.Secret) < transport.MinSecretSize {
		return fmt.Errorf("the peer secret has %d bytes and needs at least %d; make one with `openssl rand -hex 32`",
			len(c.Secret), transport.MinSecretSize)
	}
	return nil
}

func (c Config) addressOf(name string) string {
	if i := slices.IndexFunc(c.Peers, func(p Peer) bool { return p.Name == name }); i >= 0 {
		return c.Peers[i].Address
	}
	return ""
}

// addressOfSeat returns the seat's address in Peers, unless its node has moved away from that.
func (c Config) addressOfSeat(s membership.Seat) string {
	if address := c.addressOf(s.Name); !slices.Contains(s.Former, address) {
		return address
	}
	return ""
}

// A Machine is what the committed frames add up to. It has one caller at a time.
type Machine interface {
	// Load fills an empty machine from a checkpoint.
	Load(state io.Reader) error
	Apply(batch []byte, position uint64) error
	// Format is the one that its batches may use.
	Format() int

	// Released, Size and WantsCheckpoint are for [store.Activity].
	Released() int64
	Size() int64
	WantsCheckpoint() (soon, now bool)
	// Capture returns the state as it is now, for use on another goroutine.
	Capture(at store.Mark) store.Checkpoint
	// Sound verifies a body that was read from position. Any goroutine may call it.
	Sound(body []byte, position uint64) bool

	// Lead hands the state to a leader for one term, after which the machine is dropped. clock is the last
	// leader's time, advanced to now, or zero if that is unknown.
	Lead(log *Log, clock int64) Leader
}

// A Leader decides the batches of one term, and commits them to its [Log].
type Leader interface {
	// Serve lets clients in.
	Serve() error
	// Clock reads its clock, without blocking.
	Clock() int64
	// Confirm commits a batch, empty if need be.
	Confirm() error
	// RaiseFormat commits that later batches may use the format.
	RaiseFormat(format int) error
	// Interpose has write commit a frame with size bytes of payload between two batches.
	Interpose(size int, write func(to store.Mark) error) error
	// Retire turns clients away and commits what is open.
	Retire() error
	// Abandon ends it, and returns when it no longer uses the log.
	Abandon() error
	// Done is closed when it has ended, which any error from the log causes.
	Done() <-chan struct{}
}

// pause reports whether ctx outlasted d.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
