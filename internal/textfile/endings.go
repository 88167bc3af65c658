package textfile

import (
	"bytes"
	"fmt"
)

// Endings remembers which files have ended with a line break, for a program that
// reads them again. Half of a secret or of a number is valid too, so a line
// break that has gone is the one sign of a write that was cut short.
type Endings map[string]bool

// Check refuses a file's text if it lacks a last line break that it has had. A
// nil Endings refuses nothing.
func (e Endings) Check(path string, text []byte) error {
	whole := bytes.HasSuffix(bytes.TrimRight(text, " \t"), []byte("\n"))
	if e[path] && !whole && len(text) > 0 { // an empty file has a clearer error coming
		return fmt.Errorf("%s ends in the middle of a line, as a half-written file does; if it is whole, end it with a line break", path)
	}
	if e != nil && whole {
		e[path] = true
	}
	return nil
}
