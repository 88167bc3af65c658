package wire

import (
	"crypto/rand"
	"strings"
)

const generatedPrefix = "vowq-auto-"

// GenerateKey returns a key for a message that has none, so that the retry of its
// send stores nothing twice.
func GenerateKey() string { return generatedPrefix + rand.Text() }

// IsGeneratedKey reports whether a key is missing or was made up.
func IsGeneratedKey(key string) bool { return key == "" || strings.HasPrefix(key, generatedPrefix) }
