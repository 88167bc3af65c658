package nsq

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	lookupdMagic   = "  V1"
	lookupdTimeout = 5 * time.Second // for one command
	lookupdPing    = 15 * time.Second
	lookupdRedial  = time.Second
	// lookupdPause lets changes gather, since each round lists every topic.
	lookupdPause    = 100 * time.Millisecond
	maxLookupdReply = 64 << 10
)

// A lookupd is this node's registration with one nsqlookupd.
type lookupd struct {
	front       *Front
	address     string
	leave       context.CancelFunc
	changed     chan struct{}
	httpAddress atomic.Pointer[string] // once it has told us

	// These belong to keepRegistered.
	socket     net.Conn
	registered map[string]bool // "TOPIC" and "TOPIC CHANNEL"
	failing    bool
}

func (l *lookupd) keepRegistered(ctx context.Context) {
	for {
		err := l.session(ctx)
		if ctx.Err() != nil {
			return
		}
		if !l.failing {
			l.front.logger.Warn("not registered with nsqlookupd; trying again each second", "address", l.address, "error", err)
		}
		l.failing = true
		pauseFor(ctx, lookupdRedial)
	}
}

func pauseFor(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// session lasts as long as one connection. Closing that unregisters everything.
func (l *lookupd) session(ctx context.Context) (err error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	socket, err := (&net.Dialer{Timeout: l.front.options.ConnectTimeout}).DialContext(ctx, "tcp", l.address)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	l.socket, l.registered = socket, nil
	if err := l.identify(); err != nil {
		return err
	}
	if l.failing {
		l.front.logger.Info("registered with nsqlookupd", "address", l.address)
	}
	l.failing = false
	ping := time.NewTicker(lookupdPing)
	defer ping.Stop()
	// Each ping is followed by a round too: a new subscription has no event.
	for err = l.register(); err == nil; err = l.register() {
		select {
		case <-l.changed:
			pauseFor(ctx, lookupdPause)
		case <-ping.C:
			if err := l.tell("PING"); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

func (l *lookupd) identify() error {
	self, err := json.Marshal(l.front.self(""))
	if err != nil {
		return err
	}
	command := binary.BigEndian.AppendUint32([]byte(lookupdMagic+"IDENTIFY\n"), uint32(len(self)))
	reply, err := l.call(append(command, self...))
	if err != nil {
		return err
	}
	var peer producer
	if json.Unmarshal(reply, &peer) != nil {
		return fmt.Errorf("it answered IDENTIFY with %.200q", reply)
	}
	l.httpAddress.Store(new(net.JoinHostPort(peer.BroadcastAddress, strconv.Itoa(peer.HTTPPort))))
	return nil
}

// register tells the difference between what there is and what it has told.
func (l *lookupd) register() error {
	topics, err := l.front.catalog("")
	if err != nil {
		return err
	}
	present := map[string]bool{}
	for i := range topics {
		present[topics[i].Name] = true
		for _, c := range topics[i].channels {
			present[topics[i].Name+" "+c.channel] = true
		}
	}
	if err := l.tellEach("UNREGISTER", l.registered, present); err != nil {
		return err
	}
	err = l.tellEach("REGISTER", present, l.registered)
	l.registered = present
	return err
}

func (l *lookupd) tellEach(command string, names, except map[string]bool) error {
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !except[name] {
			if err := l.tell(command, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lookupd) tell(words ...string) error {
	reply, err := l.call([]byte(strings.Join(words, " ") + "\n"))
	if err == nil && string(reply) != "OK" {
		return fmt.Errorf("it answered %s with %.200q", words[0], reply)
	}
	return err
}

// call sends a command and reads its reply, which is a length and the data.
func (l *lookupd) call(command []byte) ([]byte, error) {
	if err := l.socket.SetDeadline(time.Now().Add(lookupdTimeout)); err != nil {
		return nil, err
	}
	if _, err := l.socket.Write(command); err != nil {
		return nil, err
	}
	var size uint32
	if err := binary.Read(l.socket, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxLookupdReply {
		return nil, fmt.Errorf("it announced a reply of %d bytes; is that its TCP port?", size)
	}
	return io.ReadAll(io.LimitReader(l.socket, int64(size)))
}
