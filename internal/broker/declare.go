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
	for _, step := range []func(*Declaration) (Commit, error){b.createDeclared, b.configureDeclared, b.subscribeDeclared} {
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
	settings, changed := queue.DefaultSettings(), queue.DefaultSettings().Editable()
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

func (b *Broker) configureDeclared(declared *Declaration) (Commit, error) {
	return b.submitConfigure(anyRoom, declared.Kind, declared.Name, declared.Change)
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
