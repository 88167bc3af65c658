package queue

import (
	flags "flag"
	"testing"
)

// TestMain fixes the property tests' seed; -rapid.seed=0 draws a fresh one.
func TestMain(m *testing.M) {
	must(0, flags.Set("rapid.seed", "1"))
	must(0, flags.Set("rapid.nofailfile", "true"))
	m.Run()
}
