package queue

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// runJobCommand runs a script's commands for groups, unique values and times.
func (s *script) runJobCommand(command string) (string, error) {
	when := When{Delay: s.duration("delay"), At: s.at()}
	switch command {
	case "override":
		o := GroupOverride{Paused: s.options["paused"] != ""}
		if s.options["rate"] != "" {
			o.Rate = new(float64(s.number("rate", "")))
		}
		if s.options["in_flight"] != "" {
			o.MaxInFlight = new(s.number("in_flight", ""))
		}
		if s.options["messages"] != "" {
			o.MaxMessages = new(int64(s.number("messages", "")))
		}
		return "", s.OverrideGroup(s.name, s.args[0], o)
	case "reset":
		return "", s.ResetGroup(s.name, s.args[0])
	case "groups":
		return s.listGroups()
	case "name-groups":
		return "", s.NameGroups(s.kind, s.name, s.args)
	case "unnamed":
		var bodies []string
		for h := range s.state.Snapshot().UnnamedGroups {
			bodies = append(bodies, s.bodyOf(h.ID))
		}
		return strings.Join(bodies, " "), nil
	case "move":
		_, err := s.Reschedule(s.name, s.ids[s.args[0]], 0, when)
		return "", err
	case "pending":
		newest, count, err := s.PendingUnique(s.name, s.options["group"], s.args[0])
		return fmt.Sprintf("%s %s of %d", s.bodyOf(newest.ID), newest.Status, count), err
	case "move-unique":
		_, err := s.RescheduleUnique(s.name, s.options["group"], s.args[0], when)
		return "", err
	case "cancel-unique":
		n, _, err := s.CancelUnique(s.name, s.options["group"], s.args[0])
		return strconv.Itoa(n), err
	}
	panic("unknown command " + command)
}

// at reads the option of that name as so long from now.
func (s *script) at() time.Time {
	if s.options["at"] == "" {
		return time.Time{}
	}
	return s.onWall(s.Now).Add(s.duration("at")).UTC()
}

func (s *script) bodyOf(id ID) string {
	for body, other := range s.ids {
		if other == id {
			return body
		}
	}
	return "?"
}

// listGroups goes through pages of one, and shows each as name:ready/in flight/delayed:wait.
func (s *script) listGroups() (string, error) {
	var shown []string
	for after, more := "", true; more; more = after != "" {
		page, next, err := s.Groups(s.name, after, 1)
		if err != nil {
			return "", err
		}
		for _, g := range page {
			shown = append(shown, fmt.Sprintf("%s:%d/%d/%d:%s", g.Name, g.Ready, g.InFlight, g.Delayed, g.WaitingFor))
		}
		after = next
	}
	return cmp.Or(strings.Join(shown, " "), "none"), nil
}
