package declare

import (
	"maps"
	"reflect"
	"slices"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/settings"
)

// An Index tells what the config file will put back. Its lists are shared, and
// are nil for what the file does not declare. A nil Index declares nothing.
type Index struct {
	names map[subject][]string
}

type subject struct{ collection, name, group string }

// NewIndex indexes what a file declares.
func NewIndex(declared Declarations, schedules []Schedule) *Index {
	x := &Index{names: map[subject][]string{}}
	for i := range declared {
		d := &declared[i]
		names := settingNames(&d.Settings)
		for _, name := range d.Subscribers {
			names = append(names, SubscriberPrefix+name)
		}
		x.names[subject{d.Kind().String(), d.Name, ""}] = names
		for _, g := range d.Groups {
			x.names[subject{"group", d.Name, g.Name}] = g.names()
		}
	}
	for _, s := range schedules {
		target := "queue"
		if s.Plan.Topic != "" {
			target = "topic"
		}
		// A plan is put whole, so what the file leaves out goes back to its default.
		x.names[subject{"schedule", s.Name, ""}] = []string{"cron", "zone", "catch_up", target, "message"}
	}
	return x
}

// SubscriberPrefix comes before the name of a topic's declared subscriber.
const SubscriberPrefix = "subscribers."

// Of lists the declared settings of a queue or topic. One pair of a setting
// such as tags is named "tags.team".
func (x *Index) Of(kind queue.Kind, name string) []string {
	return x.find(subject{kind.String(), name, ""})
}

// OfGroup lists the declared parts of a group's override.
func (x *Index) OfGroup(name, group string) []string { return x.find(subject{"group", name, group}) }

// OfSchedule lists the declared parts of a schedule.
func (x *Index) OfSchedule(name string) []string { return x.find(subject{"schedule", name, ""}) }

func (x *Index) find(s subject) []string {
	if x == nil {
		return nil
	}
	return x.names[s]
}

func settingNames(change *settings.Change) []string {
	names := []string{}
	for i := range settings.All {
		name := settings.All[i].Name
		switch field := change.Field(name).(type) {
		case nil:
		case *map[string]*string:
			for _, key := range slices.Sorted(maps.Keys(*field)) {
				names = append(names, name+"."+key)
			}
		default:
			if !reflect.ValueOf(field).Elem().IsZero() {
				names = append(names, name)
			}
		}
	}
	return names
}

func (g *Group) names() []string {
	names := []string{}
	for name, set := range map[string]bool{
		"rate": g.Rate != nil, "max_in_flight": g.MaxInFlight != nil, "max_messages": g.MaxMessages != nil, "paused": g.Paused != nil,
		"push_url": g.PushURL != nil, "push_secret": g.PushSecret != nil,
	} {
		if set {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
