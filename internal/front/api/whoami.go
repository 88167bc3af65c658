package api

import "github.com/vowq/vowq/internal/wire"

func (*front) whoami(c *call) error {
	caller := wire.Caller{ID: c.key.ID, Rights: map[string][]string{}}
	for _, grant := range c.key.Rights() {
		caller.Rights[string(grant.Right)] = append(caller.Rights[string(grant.Right)], grant.Pattern)
	}
	return c.reply(caller)
}
