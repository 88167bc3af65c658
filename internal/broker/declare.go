package broker

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// A Declaration is a queue, topic or schedule that the config file asks for.
type Declaration struct {
	Origin      string // where it was declared, for errors and the log
	Kind        queue.Kind
	Name        string
	Change      func(*queue.Settings) error // as for Configure, but it runs under the lock
	Subscribers []string                    // queues, if it is a topic
	Groups      []DeclaredGroup             // if it is a queue
	Plan        *queue.Plan                 // makes it a schedule, which has only a Name and an Origin besides
}

// A DeclaredGroup changes one group's override.
type DeclaredGroup struct {
	Name   string
	Change queue.GroupChange
}

// Declare creates what is missing, applies each change, adds each missing
// subscription and puts each schedule. It stops at the first refusal. A full disk
// does not refuse it, since a broker has to start before anyone can free space.
//
// Each step is a call of its own, and only the last waits for its commit. A
// crash may keep some of them; the next Declare does the rest.
func (b *Broker) Declare(list []Declaration) error {
	defer b.awaitLogged()
	var last Commit
	err := eachStep(list, func(origin string, step declaredStep) (err error) {
		last, err = b.As(Actor{From: origin, Via: ViaConfig}).submit(anyRoom, step)
		return err
	})
	return cmp.Or(last.Wait(), err)
}

// Rehearse returns the refusal that Declare would meet, and changes nothing.
// It passes what only has to wait for a cluster's format to rise.
func (b *Broker) Rehearse(list []Declaration) error {
	if len(list) == 0 {
		return nil
	}
	return rehearse(b.snapshot(), list, nil)
}

// RehearseWithoutData is Rehearse for a broker that holds nothing. With
// othersMayExist, it passes the names of queues and topics that are not declared.
func RehearseWithoutData(list []Declaration, othersMayExist bool) error {
	var passed error
	if othersMayExist {
		passed = queue.ErrNotFound
	}
	return rehearse(queue.NewState(1).Snapshot(), list, passed)
}

func rehearse(on *queue.Snapshot, list []Declaration, passed error) error {
	d := on.Rehearsal()
	d.Wall = time.Now().UnixNano()
	return eachStep(list, func(_ string, step declaredStep) error {
		if err := step(d); !errors.Is(err, passed) {
			return err
		}
		return nil
	})
}

type declaredStep = func(*queue.Decider) error

// eachStep has everything exist before anything refers to it.
func eachStep(list []Declaration, take func(origin string, step declaredStep) error) error {
	for _, phase := range []func(*Declaration) []declaredStep{
		(*Declaration).create, (*Declaration).configure, (*Declaration).subscribe, (*Declaration).override, (*Declaration).schedule,
	} {
		for i := range list {
			for _, step := range phase(&list[i]) {
				if err := take(list[i].Origin, step); err != nil {
					return fmt.Errorf("%s: %w", list[i].Origin, err)
				}
			}
		}
	}
	return nil
}

func stepIf(wanted bool, step declaredStep) []declaredStep {
	if !wanted {
		return nil
	}
	return []declaredStep{step}
}

func (declared *Declaration) create() []declaredStep {
	return stepIf(declared.Plan == nil, func(d *queue.Decider) error {
		settings := d.NativeSettings(declared.Kind)
		changed := settings.Editable()
		if err := declared.Change(&changed); err != nil {
			return err
		}
		settings.CopyFixed(&changed) // the others may refer to queues that do not exist yet
		_, err := d.Create(declared.Kind, declared.Name, settings)
		return err
	})
}

func (declared *Declaration) configure() []declaredStep {
	return stepIf(declared.Plan == nil, func(d *queue.Decider) error { return d.Configure(declared.Kind, declared.Name, declared.Change) })
}

func (declared *Declaration) subscribe() (steps []declaredStep) {
	for _, name := range declared.Subscribers {
		steps = append(steps, func(d *queue.Decider) error { return subscribeIfMissing(d, declared.Name, name) })
	}
	return steps
}

func (declared *Declaration) override() (steps []declaredStep) {
	for _, group := range declared.Groups {
		steps = append(steps, func(d *queue.Decider) error { return d.ChangeGroup(declared.Name, group.Name, group.Change) })
	}
	return steps
}

func (declared *Declaration) schedule() []declaredStep {
	return stepIf(declared.Plan != nil, func(d *queue.Decider) error { return d.PutSchedule(declared.Name, declared.Plan, owed) })
}
