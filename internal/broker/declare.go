package broker

import (
	"cmp"
	"fmt"

	"github.com/vowq/vowq/internal/queue"
)

// A Declaration is a queue or topic that has to exist when a broker starts.
type Declaration struct {
	Origin      string // where it was declared, for errors
	Kind        queue.Kind
	Name        string
	Change      func(*queue.Settings) error // as for Configure
	Subscribers []string                    // queues, if it is a topic
	Groups      []DeclaredGroup             // if it is a queue
}

// A DeclaredGroup changes one group's override.
type DeclaredGroup struct {
	Name   string
	Change queue.GroupChange
}

// Declare creates what is missing, applies each change and adds each missing
// subscription. It stops at the first refusal. A full disk does not refuse it,
// since a broker has to start before anyone can free space.
//
// Each step is a call of its own, and only the last waits for its commit. A
// crash may keep some of them; the next Declare does the rest.
func (b *Broker) Declare(list []Declaration) error {
	var last Commit
	// Everything exists before anything refers to it.
	for _, step := range []func(*Declaration) (Commit, error){b.createDeclared, b.configureDeclared, b.subscribeDeclared, b.overrideDeclared} {
		for i := range list {
			var err error
			if last, err = step(&list[i]); err != nil {
				return cmp.Or(last.Wait(), fmt.Errorf("%s: %w", list[i].Origin, err))
			}
		}
	}
	return last.Wait()
}

func (b *Broker) createDeclared(declared *Declaration) (Commit, error) {
	settings := b.NativeSettings(declared.Kind)
	changed := settings.Editable()
	refusal := declared.Change(&changed)
	settings.CopyFixed(&changed) // the others may refer to queues that do not exist yet
	return b.submit(anyRoom, func(d *queue.Decider) error {
		if refusal != nil {
			return refusal
		}
		_, err := d.Create(declared.Kind, declared.Name, settings)
		return err
	})
}

// configureDeclared logs how many messages a shorter retention removes, since nobody is there to ask.
func (b *Broker) configureDeclared(declared *Declaration) (Commit, error) {
	kind, name := declared.Kind, declared.Name
	var countRemoved func() int // reads every message, so it runs outside the lock
	commit, err := b.submitChange(anyRoom, kind, name, declared.Change, func(d *queue.Decider, next queue.Settings) error {
		before, err := d.Settings(kind, name)
		if err == nil && next.Retention > 0 && (before.Retention == 0 || next.Retention < before.Retention) {
			countRemoved, err = d.PreviewConfigure(kind, name, replaceWith(next))
		}
		if err != nil {
			return err
		}
		return d.Configure(kind, name, replaceWith(next))
	})
	if err == nil && countRemoved != nil {
		if n := countRemoved(); n > 0 {
			b.options.Logger.Warn("a declared retention removes messages", "declaration", declared.Origin, "messages", n)
		}
	}
	return commit, err
}

func (b *Broker) overrideDeclared(declared *Declaration) (last Commit, err error) {
	if len(declared.Groups) == 0 { // Declare waits for the last step's commit, so this one too has to have one
		return b.submit(anyRoom, func(*queue.Decider) error { return nil })
	}
	for _, group := range declared.Groups {
		last, err = b.submit(anyRoom, func(d *queue.Decider) error {
			return d.ChangeGroup(declared.Name, group.Name, group.Change)
		})
		if err != nil {
			break
		}
	}
	return last, err
}

func (b *Broker) subscribeDeclared(declared *Declaration) (Commit, error) {
	return b.submit(anyRoom, func(d *queue.Decider) error {
		for _, name := range declared.Subscribers {
			if err := subscribeIfMissing(d, declared.Name, name); err != nil {
				return err
			}
		}
		return nil
	})
}
