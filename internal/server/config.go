package server

import (
	"crypto/tls"
	"log/slog"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/declare"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/service/push"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/textfile"
)

// Config is what `vowq serve` is told.
type Config struct {
	Data      string // the directory
	HTTP      string // address for SQS, /v1 and the probes
	PublicURL PublicURL
	Version   string
	Keys      []auth.Key
	TLS       *tls.Config // for every client port; nil serves them in the clear
	Declared  declare.Declarations
	Schedules []declare.Schedule
	Logger    *slog.Logger // nil discards
	SQS       SQSConfig
	NSQ       NSQConfig
	Cluster   ClusterConfig
	Store     store.Options
	Push      push.Options
	// Endings is shared by the configs of a start and of its reloads. It may be nil.
	Endings textfile.Endings
	// OnSend lets a test see each send; see [broker.Options].
	OnSend func(name string, messages []queue.Message, sent []queue.Sent)
	// Advanced is the sum of a test's calls to [Server.Advance] before this start.
	Advanced time.Duration

	// These two count only while there is no key.
	Open       bool     // ports may be beyond loopback
	AllowHosts []string // public host names to answer to
}
