package auth

import (
	"bytes"
	"errors"
	"regexp"
)

// secondSecret needs a word of its own, since a secret may have several lines.
var secondSecret = regexp.MustCompile(`(?i)\n[ \t]*also(\s|$)`)

// SplitSecrets reads a secret's file. While the secret is rotated, a line that
// starts with "also" gives a second one. What an editor adds is left out, so that
// copies of the file agree.
func SplitSecrets(text []byte) (secrets [][]byte, err error) {
	for _, part := range secondSecret.Split("\n"+string(text), -1) {
		secret := bytes.TrimSpace([]byte(part))
		if len(secret) == 0 {
			return nil, errors.New("a secret in the file is empty")
		}
		secrets = append(secrets, secret)
	}
	if len(secrets) > MaxSecrets {
		return nil, errors.New(`the file has more than one line that starts with "also"`)
	}
	return secrets, nil
}
