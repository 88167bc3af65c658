package queue

import (
	"time"

	"github.com/vowq/vowq/internal/settings"
)

const day = 24 * time.Hour

// DefaultMessageSize is the native API's. Each front has its own for the queues it creates.
const DefaultMessageSize = settings.DefaultMessageSize

// Limits of the core. A front may set lower ones.
const (
	MaxNameLength    = 256
	MaxQueues        = 100_000 // and as many topics
	MaxSubscriptions = 10_000  // of one topic
	MaxOwned         = 1000    // queues of one topic, which are all deleted in one call
	MaxOverheard     = 10_000  // messages that a topic keeps although ephemeral subscribers got them as they came
	MaxSettingsSize  = 512 << 10

	MaxOverrides     = 100_000 // of one queue's groups
	MaxSchedules     = 100_000
	MaxScheduledSize = 256 << 10 // of a schedule's message
	MaxSchedulesSize = 256 << 20 // of all of them, as a checkpoint holds them
	MaxGroupPage     = 1000

	MinPriority = -2
	MaxPriority = 2

	MaxMessageSize  = settings.MaxMessageSize // the highest that a queue's setting goes
	MaxAttributes   = 256                     // of one message
	MaxKeyLength    = 1024                    // also of a group and a unique value
	MaxResultLength = 64 << 10
	MaxWorkerLength = 256
	MaxErrorLength  = 4096 // longer error texts are cut
	MaxSendCount    = 1 << 20
	MaxSendSize     = 64 << 20

	// MaxImportedAttempts leaves attempts room to rise, since they tell receipts apart.
	MaxImportedAttempts = 1_000_000_000

	MaxReceiveCount = 10_000   // also of one peek and one settling
	MaxReceiveSize  = 16 << 20 // exceeded only by a single message

	MaxHold       = settings.MaxHold
	MaxDelay      = settings.MaxDelay
	MaxGroupPause = day
	MinRate       = settings.MinRate
	MaxRate       = settings.MaxRate
)

// maxStep bounds the messages that one step of background work touches.
const maxStep = 1024
