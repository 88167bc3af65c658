package config

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/textfile"
)

const maxFileSize = 16 << 20

// readText reads a file as editors save it: UTF-8, or whatever its byte order mark says.
func (r Reader) readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is over the limit of %d bytes", path, maxFileSize)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, r.Endings.Check(path, text)
}

// ParseKey reads ID:SECRET as a key with every right.
func ParseKey(text string) (auth.Key, bool) {
	id, secret, _ := strings.Cut(strings.TrimSpace(text), ":")
	return auth.Key{ID: id, Secret: secret, Grants: auth.Everything()}, id != "" && secret != ""
}

// ReadKeys reads a file with one ID:SECRET on each line. It must hold a key,
// since a broker without one is open to all.
func (r Reader) ReadKeys(path string) ([]auth.Key, error) {
	text, err := r.readText(path)
	if err != nil {
		return nil, err
	}
	var keys []auth.Key
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, ok := ParseKey(line)
		if !ok {
			return nil, fmt.Errorf("%s:%d: a key is written ID:SECRET", path, i+1)
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s holds no key", path)
	}
	return keys, nil
}
