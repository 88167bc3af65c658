package cli

import (
	"fmt"
	"net/netip"
	"strings"
)

// prefixList is a flag for ranges of addresses, given one by one or with commas between.
type prefixList []netip.Prefix

func (l *prefixList) Set(text string) error {
	for part := range strings.SplitSeq(text, ",") {
		if err := l.Append(strings.TrimSpace(part)); err != nil {
			return err
		}
	}
	return nil
}

// Append takes a lone address for a range of one.
func (l *prefixList) Append(text string) error {
	prefix, err := netip.ParsePrefix(text)
	if address, notOne := netip.ParseAddr(text); notOne == nil {
		prefix, err = address.Prefix(address.BitLen())
	}
	switch {
	case err != nil:
		return fmt.Errorf("%q is neither an address nor a range such as 10.0.0.0/8", text)
	case prefix.Addr().Is4In6(): // it would match nothing, since such addresses are judged as IPv4
		return fmt.Errorf("write %q in the form of IPv4", text)
	}
	*l = append(*l, prefix.Masked())
	return nil
}

func (l *prefixList) Replace(texts []string) error {
	if *l = nil; len(texts) == 0 {
		return nil
	}
	return l.Set(strings.Join(texts, ","))
}

func (l *prefixList) GetSlice() (texts []string) {
	for _, prefix := range *l {
		texts = append(texts, prefix.String())
	}
	return texts
}

func (l *prefixList) String() string { return strings.Join(l.GetSlice(), ",") }
func (*prefixList) Type() string     { return "CIDR" }
