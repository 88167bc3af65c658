package cli

import (
	"errors"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// A byteSize is a flag such as 1048576 or 1MiB.
type byteSize int64

func (s *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	// The library would read 1,5GiB as 15GiB, and 0.5 as 0, which means no limit.
	misread := strings.Contains(text, ",") || n == 0 && strings.Contains(text, ".")
	if err != nil || misread || n > math.MaxInt64 {
		return errors.New("a size is a number of bytes, KiB, MiB, GiB or TiB, such as 256KiB")
	}
	*s = byteSize(n)
	return nil
}

func (*byteSize) Type() string { return "size" }

// String writes one word, as a flag takes it.
func (s byteSize) String() string {
	if s <= 0 {
		return "0"
	}
	return strings.NewReplacer(".0 ", "", " ", "").Replace(humanize.IBytes(uint64(s)))
}
