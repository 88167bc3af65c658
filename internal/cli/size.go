package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

var sizeUnits = []string{"B", "KiB", "MiB", "GiB", "TiB"}

// A byteSize is a flag such as 1048576 or 1MiB.
type byteSize int64

func (s *byteSize) Set(text string) error {
	unit := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(text, unit), 10, 64)
	power := slices.IndexFunc(sizeUnits, func(known string) bool { return unit == "" || strings.EqualFold(unit, known) })
	if err != nil || power < 0 || n > math.MaxInt64>>(10*power) {
		return errors.New("a size is a whole number of bytes, KiB, MiB, GiB or TiB, such as 256KiB")
	}
	*s = byteSize(n << (10 * power))
	return nil
}

func (*byteSize) Type() string { return "size" }

func (s byteSize) String() string {
	n, power := float64(s), 0
	for ; n >= 1024 && power < len(sizeUnits)-1; power++ {
		n /= 1024
	}
	if s == 0 {
		return "0"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", n), ".0") + sizeUnits[power]
}
