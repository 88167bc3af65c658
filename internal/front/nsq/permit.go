package nsq

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A permit is an auth server's answer.
type permit struct {
	TTL            int32           `json:"ttl"` // seconds
	Identity       string          `json:"identity"`
	IdentityURL    string          `json:"identity_url"`
	Authorizations []authorization `json:"authorizations"`

	expires time.Time
}

// An authorization's patterns are not anchored.
type authorization struct {
	Topic       regexp.Regexp
	Channels    []regexp.Regexp
	Permissions []string
}

func (a *authorization) UnmarshalJSON(encoded []byte) error {
	var raw struct {
		Topic                 string
		Channels, Permissions []string
	}
	err := json.Unmarshal(encoded, &raw)
	for _, permission := range raw.Permissions {
		if permission != "publish" && permission != "subscribe" {
			return fmt.Errorf("unknown permission %q", permission)
		}
	}
	a.Permissions, a.Channels = raw.Permissions, make([]regexp.Regexp, len(raw.Channels))
	for i, pattern := range raw.Channels {
		err = errors.Join(err, a.Channels[i].UnmarshalText([]byte(pattern)))
	}
	return errors.Join(err, a.Topic.UnmarshalText([]byte(raw.Topic)))
}

// allows checks a SUB, or with no channel a publish. As in nsqd, that too needs
// a channel pattern that matches.
func (p *permit) allows(topic, channel string) bool {
	permission := "subscribe"
	if channel == "" {
		permission = "publish"
	}
	for i := range p.Authorizations {
		a := &p.Authorizations[i]
		if !slices.Contains(a.Permissions, permission) || !a.Topic.MatchString(topic) {
			continue
		}
		for j := range a.Channels {
			if a.Channels[j].MatchString(channel) {
				return true
			}
		}
	}
	return false
}

// An authClient is what an auth server is told about a client.
type authClient struct {
	ip, secret, commonName string
	tls                    bool
}

// askAuthServers returns the first valid answer, or nil.
func (f *Front) askAuthServers(caller authClient) *permit {
	servers := f.options.AuthServers
	for _, i := range rand.Perm(len(servers)) {
		p, err := f.askAuthServer(servers[i], caller)
		if err == nil {
			return p
		}
		// The address is left out: as a URL it may hold a password.
		f.logger.Warn("an NSQ auth server granted nothing", "server", i+1, "peer", caller.ip, "error", err)
	}
	return nil
}

func (f *Front) askAuthServer(address string, caller authClient) (*permit, error) {
	values := url.Values{
		"remote_ip": {caller.ip}, "tls": {strconv.FormatBool(caller.tls)},
		"secret": {caller.secret}, "common_name": {caller.commonName},
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address + "/auth"
	}
	method, query, body := http.MethodGet, values, new(bytes.Buffer)
	if f.options.AuthMethod == "post" {
		method, query = http.MethodPost, nil
		if err := json.NewEncoder(body).Encode(values); err != nil {
			return nil, err
		}
	}
	var p permit
	if err := f.fetchJSON(method, address, query, body, &p); err != nil {
		return nil, err
	}
	if p.TTL <= 0 {
		return nil, fmt.Errorf("its ttl is %d, and must be above 0", p.TTL)
	}
	p.expires = time.Now().Add(time.Duration(p.TTL) * time.Second)
	return &p, nil
}
