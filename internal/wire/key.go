package wire

import (
	"crypto/rand"
	"strings"
)

const generatedPrefix = "vowq-auto-"

// GenerateKey returns a key for a message that has none, so that the retry of its
// send stores nothing twice.
func GenerateKey() string { return generatedPrefix + rand.Text() }

// IsGeneratedKey reports whether a key is from [GenerateKey], and so says
// nothing about its message.
func IsGeneratedKey(key string) bool { return strings.HasPrefix(key, generatedPrefix) }
