package nsq

import (
	"cmp"
	"net/netip"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/nsqmap"
)

// access is what a connection may do: what one of the broker's keys may, or
// what an auth server has granted, or with neither nothing.
type access struct {
	key    *auth.Key
	permit *permit
	secret string // to renew the permit with

	stopWatching func() // or nil
}

// useKey takes a nil key too: the broker may just have got its first keys.
func (c *conn) useKey(key *auth.Key) {
	c.access.key = key
	c.hangUpUnless(nil)
}

// hangUpUnless ends the connection when a reload removes its key, or makes check refuse.
func (c *conn) hangUpUnless(check func() error) {
	if c.access.close(); c.access.key != nil {
		c.access.stopWatching = c.access.key.OnLoss(check, func(error) { go c.hangUp() })
	}
}

// broker is the front's, which logs changes as this client's.
func (c *conn) broker() *broker.Broker {
	return c.front.broker.As(broker.Actor{Key: c.Identity, From: c.RemoteAddress, Via: broker.ViaNSQ})
}

func (a *access) close() {
	if a.stopWatching != nil {
		a.stopWatching()
	}
}

type authReply struct {
	Identity        string `json:"identity"`
	IdentityURL     string `json:"identity_url"`
	PermissionCount int    `json:"permission_count"`
}

func (c *conn) auth(cmd command) error {
	switch {
	case c.consumer != nil:
		return wrongState("AUTH")
	case cmd.count > 0:
		return refuse("E_INVALID", "AUTH invalid number of parameters")
	}
	body, err := c.body("AUTH", cmd)
	switch {
	case err != nil:
		return err
	case c.Authed:
		return refuse("E_INVALID", "AUTH already set")
	case !c.front.options.needsAuth():
		return refuse("E_AUTH_DISABLED", "AUTH disabled")
	}
	c.out.beatEvery(0) // clients take the very next frame as the answer
	defer c.out.beatEvery(c.heartbeat)
	reply, err := c.authenticate(string(body))
	if err != nil {
		return err
	}
	c.mu.Lock()
	c.Authed, c.Identity, c.IdentityURL = true, shorten(reply.Identity), shorten(reply.IdentityURL)
	c.mu.Unlock()
	return c.respondJSON(reply)
}

func (c *conn) authenticate(secret string) (authReply, error) {
	// A guard without keys takes any token, which must not get round the auth servers.
	if guard := c.front.options.Guard; guard.Anonymous() == nil {
		if key := guard.Authenticate(secret); key != nil {
			c.useKey(key)
			return authReply{Identity: key.ID, PermissionCount: len(key.Rights())}, nil
		}
	}
	c.access.secret = secret
	if err := c.renewPermit(); err != nil {
		return authReply{}, err
	}
	p := c.access.permit
	if len(p.Authorizations) == 0 {
		return authReply{}, refuse("E_UNAUTHORIZED", "AUTH no authorizations found")
	}
	return authReply{p.Identity, p.IdentityURL, len(p.Authorizations)}, nil
}

func (c *conn) renewPermit() error {
	caller := authClient{ip: hostOf(c.RemoteAddress), secret: c.access.secret, tls: c.secure != nil}
	if _, err := netip.ParseAddr(caller.ip); err != nil {
		caller.ip = "" // it came through a Unix socket
	}
	if c.secure != nil {
		if chain := c.secure.ConnectionState().PeerCertificates; len(chain) > 0 {
			caller.commonName = chain[0].Subject.CommonName
		}
	}
	if c.access.permit = c.front.askAuthServers(caller); c.access.permit == nil {
		return refuse("E_AUTH_FAILED", "AUTH failed")
	}
	return nil
}

// allow checks a SUB, or with no channel a publish.
func (c *conn) allow(name, topic, channel string) error {
	var allowed bool
	switch key := c.access.key; {
	case key != nil && channel == "":
		allowed = key.May(auth.Send, topic)
	case key != nil:
		allowed = mayConsume(key, topic, channel) == nil
	case c.access.permit == nil:
		return refuse("E_AUTH_FIRST", "AUTH required before %s", name)
	default:
		if time.Now().After(c.access.permit.expires) {
			if err := c.renewPermit(); err != nil {
				return err
			}
		}
		allowed = c.access.permit.allows(topic, channel)
	}
	if !allowed {
		return refuse("E_UNAUTHORIZED", "AUTH failed for %s on %q %q", name, topic, channel)
	}
	return nil
}

// mayConsume takes the right on the topic too, since a SUB can create the
// channel and so start a flow out of the topic.
func mayConsume(key *auth.Key, topic, channel string) error {
	return cmp.Or(key.Check(auth.Receive, topic), key.Check(auth.Receive, nsqmap.QueueName(topic, channel)))
}
