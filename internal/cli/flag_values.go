package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/pflag"
)

// refuseEmpty is for flags whose absence means something else, which a variable
// that is not set would otherwise choose in silence.
func refuseEmpty(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if flag := flags.Lookup(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

// A rateFlag refuses NaN and Inf, which Go reads as numbers and JSON cannot carry.
type rateFlag float64

func (*rateFlag) Type() string     { return "float" }
func (r *rateFlag) String() string { return strconv.FormatFloat(float64(*r), 'g', -1, 64) }

func (r *rateFlag) Set(text string) error {
	rate, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(rate) || math.IsInf(rate, 0) {
		return errors.New("it takes a number, such as 100 or 0.5, or 0 for no limit")
	}
	*r = rateFlag(rate)
	return nil
}
