package cli

import "testing"

func TestPushAllowTakesRangesAndAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"10.1.2.3/8, ::1,127.0.0.1": "10.0.0.0/8,::1/128,127.0.0.1/32",
		"localhost":                 `"localhost" is neither an address nor a range such as 10.0.0.0/8`,
		"::ffff:10.0.0.0/104":       `write "::ffff:10.0.0.0/104" in the form of IPv4`,
	} {
		var list prefixList
		err := list.Set(text)
		got := list.String()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
