package broker

import (
	"cmp"
	"errors"
	"reflect"

	"github.com/vowq/vowq/internal/queue"
)

// maxConfigureTries bounds how often a change is worked out. Calls of Configure
// wait for each other, so only another kind of call can cause a repeat, such as
// one that deletes the queue and makes it again.
const maxConfigureTries = 8

var errSettingsMoved = errors.New("the settings were changed by another call meanwhile; try again")

// Configure lets change edit a copy of the settings, whose maps are not nil,
// and stores the result. An error from change is returned as it is.
//
// change runs outside the broker's lock, and runs again if the settings were
// replaced meanwhile. It may make any call but one that takes a change.
func (b *Broker) Configure(kind queue.Kind, name string, change func(*queue.Settings) error, rules ...SettingsRule) (info queue.Info, err error) {
	commit, err := b.submitChange(someRoom, kind, name, change, func(d *queue.Decider, next queue.Settings) (err error) {
		if err := checkRules(d, &next, rules); err != nil {
			return err
		}
		if err = d.Configure(kind, name, replaceWith(next)); err == nil {
			info, err = b.describe(kind, name)
		}
		return err
	})
	return info, cmp.Or(commit.Wait(), err)
}

// SubmitConfigure is Configure without the wait, so that changes to many queues
// can share a commit. Its result holds once the Commit's Wait has returned nil.
func (b *Broker) SubmitConfigure(kind queue.Kind, name string, change func(*queue.Settings) error) (Commit, error) {
	return b.submitChange(someRoom, kind, name, change, func(d *queue.Decider, next queue.Settings) error {
		return d.Configure(kind, name, replaceWith(next))
	})
}

// PreviewConfigure counts the messages that Configure would remove now.
func (b *Broker) PreviewConfigure(kind queue.Kind, name string, change func(*queue.Settings) error) (int, error) {
	var count func() int
	commit, err := b.submitChange(anyRoom, kind, name, change, func(d *queue.Decider, next queue.Settings) (err error) {
		count, err = d.PreviewConfigure(kind, name, replaceWith(next))
		return err
	})
	if err = cmp.Or(commit.Wait(), err); err != nil {
		return 0, err
	}
	return count(), nil
}

// submitChange runs change on a copy of the settings, and then decide under the
// lock, provided that the settings are still those that were copied.
func (b *Broker) submitChange(n need, kind queue.Kind, name string, change func(*queue.Settings) error,
	decide func(d *queue.Decider, next queue.Settings) error,
) (commit Commit, err error) {
	b.configuring <- struct{}{}
	defer func() { <-b.configuring }()
	for range maxConfigureTries {
		before, missing := b.Settings(kind, name)
		next, refusal := before.Editable(), missing
		if missing == nil {
			refusal = change(&next)
		}
		// A refusal is submitted too: the settings that it rests on may not be committed yet.
		commit, err = b.submit(n, func(d *queue.Decider) error {
			switch now, err := d.Settings(kind, name); {
			case err != nil:
				return err
			case missing != nil || !reflect.DeepEqual(now, before):
				return errSettingsMoved
			case refusal != nil:
				return refusal
			}
			return decide(d, next)
		})
		if !errors.Is(err, errSettingsMoved) {
			break
		}
	}
	return commit, err
}

func replaceWith(next queue.Settings) func(*queue.Settings) error {
	return func(s *queue.Settings) error {
		*s = next
		return nil
	}
}
