package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// MaxSecrets is how many secrets one id may have: the old and the new, while it is rotated.
const MaxSecrets = 2

// A Guard knows the broker's keys. With none, or if nil, it lets everyone in.
// A key that it hands out follows [Guard.Replace] for as long as it is held.
type Guard struct {
	replacing sync.Mutex
	keys      atomic.Pointer[keysByID]
}

// keysByID has one Key for each secret. The empty id is the anonymous caller's,
// and is there only while no other is.
type keysByID map[string][]*Key

var unguarded = &Key{Grants: Everything()}

// NewGuard checks keys. Its errors never hold a secret.
func NewGuard(keys []Key) (*Guard, error) {
	g := new(Guard)
	g.keys.Store(&keysByID{})
	if err := g.Replace(keys); err != nil {
		return nil, err
	}
	return g, nil
}

func checkKeys(keys []Key) error {
	earlier := map[string][]Key{}
	for _, k := range keys {
		switch same := earlier[k.ID]; {
		case k.ID == "" || k.Secret == "":
			return fmt.Errorf("key %q needs both an id and a secret", k.ID)
		case strings.ContainsAny(k.ID, ":/, \t"):
			return fmt.Errorf("key id %q holds a colon, slash, comma or space", k.ID)
		case len(same) == MaxSecrets:
			return fmt.Errorf("key %q has more than %d secrets", k.ID, MaxSecrets)
		case len(same) > 0 && same[0].Secret == k.Secret:
			return fmt.Errorf("key %q is given twice with the same secret", k.ID)
		case len(same) > 0 && !slices.Equal(same[0].Grants, k.Grants):
			return fmt.Errorf("key %q is given twice with different rights", k.ID)
		}
		for _, grant := range k.Grants {
			if _, err := path.Match(grant.Pattern, ""); err != nil {
				return fmt.Errorf("key %q: pattern %q: %w", k.ID, grant.Pattern, err)
			}
		}
		earlier[k.ID] = append(earlier[k.ID], k)
	}
	return nil
}

// CheckReplace returns what Replace would.
func (g *Guard) CheckReplace(keys []Key) error {
	if len(keys) == 0 && len(*g.keys.Load()) > 0 && g.Anonymous() == nil {
		return errors.New("no key would be left, which would open the broker to everyone; only a restart may do that")
	}
	return checkKeys(keys)
}

// Replace makes keys the guard's only ones, or fails and changes nothing. A key
// whose id and secret stay gets its new rights. Every other loses all of them.
func (g *Guard) Replace(keys []Key) error {
	g.replacing.Lock()
	defer g.replacing.Unlock()
	if err := g.CheckReplace(keys); err != nil {
		return err
	}
	if len(keys) == 0 {
		keys = []Key{*unguarded}
	}
	old, next := *g.keys.Load(), keysByID{}
	for _, k := range keys {
		k.standing = new(standing)
		if i := slices.IndexFunc(old[k.ID], func(o *Key) bool { return o.Secret == k.Secret }); i >= 0 {
			k.standing = old[k.ID][i].standing
		}
		k.standing.grants.Store(&k.Grants)
		next[k.ID] = append(next[k.ID], &k)
	}
	g.keys.Store(&next)
	for id, secrets := range old {
		for _, k := range secrets {
			if !slices.ContainsFunc(next[id], func(n *Key) bool { return n.standing == k.standing }) {
				k.standing.grants.Store(nil)
			}
			k.standing.review()
		}
	}
	return nil
}

// Anonymous returns the key of a caller who shows none: one with every right
// if the broker has no keys, and otherwise nil.
func (g *Guard) Anonymous() *Key {
	if g == nil {
		return unguarded
	}
	if open := (*g.keys.Load())[""]; open != nil {
		return open[0]
	}
	return nil
}

// Lookup returns a key for each secret of that id. The caller has yet to prove,
// as a signature does, that it knows one of them.
func (g *Guard) Lookup(id string) []*Key {
	if g == nil || id == "" {
		return nil
	}
	return (*g.keys.Load())[id]
}

// Authenticate returns the key for a token, which is "ID:SECRET", or nil. A
// broker without keys takes any token.
func (g *Guard) Authenticate(token string) *Key {
	id, secret, _ := strings.Cut(token, ":")
	for _, k := range g.Lookup(id) {
		// Digests have equal lengths, so the comparison's time tells nothing.
		given, wanted := sha256.Sum256([]byte(secret)), sha256.Sum256([]byte(k.Secret))
		if subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 {
			return k
		}
	}
	return g.Anonymous()
}
