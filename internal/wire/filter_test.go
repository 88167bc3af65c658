package wire

import (
	"reflect"
	"testing"
)

func FuzzFilter(f *testing.F) {
	for _, seed := range []string{`{"id": "1", "attribute": ["a=1"], "failed": false, "since": "1h", "text": "x"}`, `{}`, `{"key": ""}`, `{"id": [null]}`, `null`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, filter string) {
		var body Selection
		if Decode([]byte(`{"filter": `+filter+`}`), &body) != nil {
			return
		}
		again, err := FilterOf(body.Filter.Query())
		if again == nil || err != nil || !reflect.DeepEqual(again, body.Filter) {
			t.Errorf("%s passed as %+v, and comes back from a query as %+v, %v", filter, body.Filter, again, err)
		}
	})
}
