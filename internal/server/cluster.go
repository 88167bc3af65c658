package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/cluster"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/textfile"
)

const (
	maxSecretFileSize = 64 << 10
	// resignTimeout is how long a stop waits for another node to take over.
	resignTimeout = 2 * time.Second
)

// ClusterConfig is the settings of a node in a cluster. The zero value is a lone broker's.
type ClusterConfig struct {
	Node       string
	Peers      string // NAME=HOST:PORT, with commas between
	SecretFile string
	Listen     string // empty for this node's address in Peers
}

func (c ClusterConfig) wanted() bool { return c != ClusterConfig{} }

// resolve refuses settings that no node could start with.
func (c ClusterConfig) resolve(endings textfile.Endings) (config cluster.Config, err error) {
	if c.Node == "" || c.Peers == "" || c.SecretFile == "" {
		return config, errors.New("a node of a cluster needs all of --node, --peers and --peer-secret-file")
	}
	config = cluster.Config{Name: c.Node, Listen: c.Listen}
	for entry := range strings.SplitSeq(c.Peers, ",") {
		name, address, found := strings.Cut(entry, "=")
		if !found {
			return config, fmt.Errorf("--peers takes NAME=HOST:PORT with commas between, not %.80q", entry)
		}
		config.Peers = append(config.Peers, cluster.Peer{Name: strings.TrimSpace(name), Address: strings.TrimSpace(address)})
	}
	secrets, err := readSecrets(c.SecretFile, endings)
	if err != nil {
		return config, fmt.Errorf("--peer-secret-file: %w", err)
	}
	if config.Secret = secrets[0]; len(secrets) > 1 {
		config.AlsoSecret = secrets[1]
	}
	return config, config.Check()
}

func readSecrets(path string, endings textfile.Endings) ([][]byte, error) {
	if err := auth.CheckPrivate(path); err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	secret, err := io.ReadAll(io.LimitReader(f, maxSecretFileSize+1))
	if len(secret) > maxSecretFileSize {
		return nil, fmt.Errorf("%s is longer than %d bytes", path, maxSecretFileSize)
	}
	if err = cmp.Or(err, endings.Check(path, secret)); err != nil {
		return nil, err
	}
	return auth.SplitSecrets(textfile.TrimMark(secret))
}

func (s *Server) startNode(options store.Options) error {
	config := s.cluster
	config.Dir, config.Store, config.Logger = s.config.Data, options, s.logger
	config.Version = s.config.Version
	config.NewMachine = func(open *store.Store) cluster.Machine { return machine{broker.NewReplica(open), s} }
	config.OnTunnel = s.serveTunnel
	s.openTunnels()
	node, err := cluster.Start(config)
	if err == nil {
		s.failed = node.Done()
		s.node.Store(node)
	}
	return err
}

// resign lets another node lead while this one still passes calls on.
func (s *Server) resign(node *cluster.Node) {
	ctx, cancel := context.WithTimeout(context.Background(), resignTimeout)
	defer cancel()
	node.Resign(ctx)
}

// machine is the queues as the cluster's replicated state.
type machine struct {
	broker.Replica
	server *Server
}

func (m machine) Lead(log *cluster.Log, clock int64) cluster.Leader {
	return leader{m.Replica.Lead(log, clock, m.server.brokerOptions()), m.server}
}

// A leader is a broker that has the server's fronts while it serves.
type leader struct {
	*broker.Broker
	server *Server
}

const declarationRefused = "a declaration is refused, and those after it may not be applied"

// declare only logs a refusal. Every leader applies the same declarations, so
// failing here would end one node after the other.
func (l leader) declare() error {
	err := l.server.declare(l.Broker)
	if err != nil && !errors.Is(err, broker.ErrStopped) {
		l.server.logger.Error(declarationRefused, "error", err)
		return nil
	}
	return err
}

// RaiseFormat tries the declarations again, since some may have waited for it.
func (l leader) RaiseFormat(format int) error {
	if err := l.Broker.RaiseFormat(format); err != nil || l.server.fronts.Load() == nil {
		return err
	}
	l.server.reloads.running.Lock()
	defer l.server.reloads.running.Unlock()
	return l.declare()
}

func (l leader) Serve() error {
	l.server.reloads.running.Lock()
	defer l.server.reloads.running.Unlock()
	if err := l.declare(); err != nil {
		return err
	}
	f, err := l.server.newFronts(l.Broker)
	if err == nil {
		l.server.fronts.Store(f)
	}
	return err
}

func (l leader) Retire() error {
	l.server.closeFronts()
	return l.Broker.Retire()
}

func (l leader) Abandon() error {
	defer l.server.closeFronts() // afterwards, or it would wait for commits that may never come
	return l.Broker.Abandon()
}
