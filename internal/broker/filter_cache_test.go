package broker

import (
	"slices"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/filter"
	"github.com/vowq/vowq/internal/queue"
)

func TestTheFilterCacheKeepsToItsBytes(t *testing.T) {
	policy := `{"a":["` + strings.Repeat("x", 200<<10) + `"]}`
	rule, _ := filter.RuleOf(queue.Subscription{Notes: map[string]string{"sns.FilterPolicy": policy}})
	filtersOf := func(policies int) topicFilters {
		set, err := filter.NewSet(slices.Repeat([]filter.Rule{rule}, policies))
		if err != nil {
			t.Fatal(err)
		}
		return topicFilters{Set: set}
	}
	c, threeMiB := newFilterCache(), filtersOf(15)
	for _, topic := range []string{"a", "b", "b", "c"} {
		c.put(topic, threeMiB)
	}
	if got := c.byTopic.Keys(); !slices.Equal(got, []string{"b", "c"}) {
		t.Errorf("it holds %v", got)
	}
	c.put("large", filtersOf(45))
	if got := c.byTopic.Keys(); !slices.Equal(got, []string{"large"}) {
		t.Errorf("after a topic that is over the limit, it holds %v", got)
	}
}
