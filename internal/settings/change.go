package settings

import "maps"

// Check refuses, with an [*Error], a change that no new queue or topic can take.
func (c *Change) Check(kind Scope) error {
	values := Defaults()
	c.Apply(&values)
	return values.Check(kind)
}

func assign[T comparable](altered *[]string, name string, to, from *T) {
	if from != nil && *to != *from {
		*to, *altered = *from, append(*altered, name)
	}
}

// merge leaves the old map as it is, since that may be shared.
func merge(altered *[]string, name string, to *map[string]string, changes map[string]*string) {
	if len(changes) == 0 {
		return
	}
	merged := map[string]string{}
	maps.Copy(merged, *to)
	for key, value := range changes {
		if value == nil {
			delete(merged, key)
		} else {
			merged[key] = *value
		}
	}
	if !maps.Equal(merged, *to) {
		*to, *altered = merged, append(*altered, name)
	}
}

// orEmpty gives a map that takes writes, and that JSON shows as {} rather than null.
func orEmpty(pairs map[string]string) map[string]string {
	if pairs == nil {
		return map[string]string{}
	}
	return pairs
}
