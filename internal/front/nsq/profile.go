package nsq

import (
	"crypto/tls"
	"maps"
	"net"
	"slices"
	"strings"
	"time"
)

// A profile is what /stats says about who is on a connection.
type profile struct {
	ClientID      string `json:"client_id"`
	Hostname      string `json:"hostname"`
	Version       string `json:"version"`
	RemoteAddress string `json:"remote_address"`
	ConnectedAt   int64  `json:"connect_ts"`
	SampleRate    int    `json:"sample_rate"`
	Deflate       bool   `json:"deflate"`
	Snappy        bool   `json:"snappy"`
	UserAgent     string `json:"user_agent"`
	Region        string `json:"topology_region"`
	Zone          string `json:"topology_zone"`

	Authed      bool   `json:"authed,omitzero"`
	Identity    string `json:"auth_identity,omitzero"`
	IdentityURL string `json:"auth_identity_url,omitzero"`

	TLS            bool   `json:"tls"`
	CipherSuite    string `json:"tls_cipher_suite"`
	TLSVersion     string `json:"tls_version"`
	Protocol       string `json:"tls_negotiated_protocol"`
	ProtocolMutual bool   `json:"tls_negotiated_protocol_is_mutual"`
}

func newProfile(remote string) profile {
	host := hostOf(remote)
	return profile{ClientID: host, Hostname: host, Version: "V2", RemoteAddress: remote, ConnectedAt: time.Now().Unix()}
}

// hostOf takes the port off an address, if it has one.
func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return strings.Trim(address, "[]")
}

func shorten(text string) string { return strings.Clone(text[:min(len(text), maxProfileText)]) }

func (p *profile) recordTLS(state *tls.ConnectionState) {
	p.TLS, p.CipherSuite = true, tls.CipherSuiteName(state.CipherSuite)
	p.TLSVersion = strings.ReplaceAll(tls.VersionName(state.Version), " ", "")
	p.Protocol, p.ProtocolMutual = state.NegotiatedProtocol, true
}

// The states of a connection, as nsqd numbers them. It starts at zero.
const (
	subscribedState = 3
	closingState    = 4
)

type clientStats struct {
	profile
	consumerCounts
	PubCounts []pubCount `json:"pub_counts,omitzero"`
}

type consumerCounts struct {
	State     int    `json:"state"`
	Ready     int    `json:"ready_count"`
	InFlight  int    `json:"in_flight_count"`
	Delivered uint64 `json:"message_count"`
	Finished  uint64 `json:"finish_count"`
	Requeued  uint64 `json:"requeue_count"`
}

type pubCount struct {
	Topic string `json:"topic"`
	Count uint64 `json:"count"`
}

// stats leaves out the publishes to topics that visible rejects.
func (c *conn) stats(visible func(topic string) bool) clientStats {
	c.mu.Lock()
	defer c.mu.Unlock()
	stats := clientStats{profile: c.profile}
	if c.consumer != nil {
		stats.consumerCounts = c.consumer.stats()
	}
	for _, topic := range slices.Sorted(maps.Keys(c.published)) {
		if visible(topic) {
			stats.PubCounts = append(stats.PubCounts, pubCount{topic, c.published[topic]})
		}
	}
	return stats
}
