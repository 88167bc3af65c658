package main

import (
	"maps"
	"net/http"
	"sync"
	"time"
)

// The provider's terms, in the shop's time.
const (
	callTime     = 700 * time.Millisecond
	providerRate = 100 // calls a second, from a bucket that holds a second's worth
	keyLifetime  = 24 * time.Hour
	outageStart  = 10 * time.Second
	outageEnd    = outageStart + 90*time.Second
)

// A provider is the outside service that sends emails. Like a real one, it goes
// through with a call that it has accepted even if the caller dies.
type provider struct {
	clock *clock

	mu       sync.Mutex
	emails   map[string]int           // by order
	accepted map[string]time.Duration // by idempotency key
	tokens   float64
	filled   time.Duration
}

func newProvider(c *clock) *provider {
	return &provider{clock: c, emails: map[string]int{}, accepted: map[string]time.Duration{}, tokens: providerRate}
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	now := p.clock.now()
	status := p.admit(now, r.FormValue("order"), r.Header.Get("Idempotency-Key"))
	if status == http.StatusCreated && p.clock.waitUntil(r.Context(), now+callTime) != nil {
		return
	}
	w.WriteHeader(status)
}

func (p *provider) admit(now time.Duration, order, key string) (status int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now > p.filled {
		p.tokens = min(p.tokens+(now-p.filled).Seconds()*providerRate, providerRate)
		p.filled = now
	}
	switch {
	case outageStart <= now && now < outageEnd:
		return http.StatusServiceUnavailable
	case p.tokens < 1:
		return http.StatusTooManyRequests
	}
	p.tokens--
	switch first, seen := p.accepted[key]; {
	case seen && now < first+callTime:
		return http.StatusConflict
	case seen && now < first+keyLifetime:
		return http.StatusOK
	case key != "":
		p.accepted[key] = now
	}
	p.emails[order]++
	return http.StatusCreated
}

// record returns how many emails each order has had.
func (p *provider) record() map[string]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.emails)
}
