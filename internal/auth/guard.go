package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"path"
	"strings"
)

// A Guard knows the broker's keys. With none, or if nil, it lets everyone in.
type Guard struct {
	keys map[string]*Key
}

var anonymous = &Key{Grants: Everything()}

// NewGuard checks keys. Its errors never hold a secret.
func NewGuard(keys []Key) (*Guard, error) {
	g := &Guard{keys: map[string]*Key{}}
	for _, k := range keys {
		switch {
		case k.ID == "" || k.Secret == "":
			return nil, fmt.Errorf("key %q needs both an id and a secret", k.ID)
		case strings.ContainsAny(k.ID, ":/, \t"):
			return nil, fmt.Errorf("key id %q holds a colon, slash, comma or space", k.ID)
		case g.keys[k.ID] != nil:
			return nil, fmt.Errorf("key %q is given twice", k.ID)
		}
		for _, grant := range k.Grants {
			if _, err := path.Match(grant.Pattern, ""); err != nil {
				return nil, fmt.Errorf("key %q: pattern %q: %w", k.ID, grant.Pattern, err)
			}
		}
		g.keys[k.ID] = &k
	}
	return g, nil
}

// Anonymous returns the key of a caller who shows none: one with every right
// if the broker has no keys, and otherwise nil.
func (g *Guard) Anonymous() *Key {
	if g == nil || len(g.keys) == 0 {
		return anonymous
	}
	return nil
}

// Lookup returns the key with that id, or nil. The caller has yet to prove,
// as a signature does, that it knows the secret.
func (g *Guard) Lookup(id string) *Key {
	if g == nil {
		return nil
	}
	return g.keys[id]
}

// Authenticate returns the key for a token, which is "ID:SECRET", or nil. A
// broker without keys takes any token.
func (g *Guard) Authenticate(token string) *Key {
	id, secret, _ := strings.Cut(token, ":")
	k := g.Lookup(id)
	if k == nil {
		return g.Anonymous()
	}
	// Digests have equal lengths, so the comparison's time tells nothing.
	given, wanted := sha256.Sum256([]byte(secret)), sha256.Sum256([]byte(k.Secret))
	if subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 {
		return k
	}
	return nil
}
