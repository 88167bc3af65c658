package queue

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/settings"
)

// Settings are the rules of one queue or topic: see the table [settings.All].
//
// The maps of a Settings value that the core hands out are shared: change them
// only inside [Decider.Configure], or in a copy from Editable.
type Settings = settings.Values

// DefaultSettings are those of a queue or topic created through the native API.
func DefaultSettings() Settings { return settings.Defaults() }

// Scope is the kind as the tables of package settings name it.
func (k Kind) Scope() settings.Scope {
	if k == Topic {
		return settings.Topics
	}
	return settings.Queues
}

// ApplyChange makes a user's change to stored settings. Whoever may set the URL
// must not learn the headers by having them sent to a server of their own.
func ApplyChange(s *Settings, change *settings.Change) error {
	if names := change.HeadersTakenAlong(s); len(names) > 0 {
		return blame("push_url", refuse(ErrInvalid, "push_url gets a new scheme, host or port, and the hidden values of push_headers do not follow it there: "+
			"in the same change, give these headers again or remove them: %.300s", strings.Join(names, ", ")))
	}
	change.Apply(s)
	return nil
}

func settingsTextSize(s *Settings) int {
	return pairsSize(s.Tags) + pairsSize(s.Notes) + pairsSize(s.PushHeaders) + len(s.PushURL) + len(s.PushSecret)
}

// pairsSize is about how many bytes the pairs take as JSON.
func pairsSize(pairs map[string]string) (size int) {
	for name, value := range pairs {
		size += len(name) + len(value) + len(`"":"",`)
	}
	return size
}

// asInvalid turns an error of package settings into a refusal.
func asInvalid(err error) error {
	if err == nil {
		return nil
	}
	if refused, ok := errors.AsType[*settings.Error](err); ok {
		return blame(refused.Setting, refuse(ErrInvalid, "%s", err))
	}
	return refuse(ErrInvalid, "%s", err)
}

func checkPeriod(what string, d, limit time.Duration) error {
	return asInvalid(settings.CheckPeriod(what, d, limit))
}

func checkRate(rate float64) error { return asInvalid(settings.CheckRate("rate", rate)) }

func checkText(what string, pairs map[string]string) error {
	return asInvalid(settings.CheckPairs(what, pairs))
}

func encodeBounded(what string, v any) ([]byte, error) {
	encoded, err := json.Marshal(v)
	if err == nil && len(encoded) > MaxSettingsSize {
		err = refuse(ErrTooLarge, "%s take %d bytes; the limit is %d", what, len(encoded), MaxSettingsSize)
	}
	return encoded, err
}
