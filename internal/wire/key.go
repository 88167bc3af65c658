package wire

import (
	"crypto/rand"
	"strings"
)

const madeUpPrefix = "vowq-auto-"

// MakeUpKey returns a key for a message that has none, so that the retry of its
// send stores nothing twice.
func MakeUpKey() string { return madeUpPrefix + rand.Text() }

// MeansNothing reports whether a key is missing or was made up.
func MeansNothing(key string) bool { return key == "" || strings.HasPrefix(key, madeUpPrefix) }
