package queue

import (
	"math/rand/v2"
	"slices"
	"testing"
)

type listedKey struct {
	key digest
	use keyUse
}

func listKeys(t *keyTable) (list []listedKey) {
	for key, use := range t.all {
		list = append(list, listedKey{key, use})
	}
	return list
}

func TestAKeyTableAgreesWithAList(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		table, clone := keyTable{first: 1<<32 - keyPageSize, next: 1<<32 - keyPageSize}, keyTable{} // the serials' low halves wrap
		var model, cloned []listedKey
		for step := range Time(5000) {
			key := digest{random.Uint64N(20)<<32 | 1, random.Uint64N(60)} // many share a tag
			i := slices.IndexFunc(model, func(k listedKey) bool { return k.key == key })
			if use, found := table.get(key); found != (i >= 0) || found && use != model[i].use {
				t.Fatalf("seed %d: got %v, %t", seed, use, found)
			}
			if model = slices.DeleteFunc(model, func(k listedKey) bool { return k.key == key }); random.IntN(9) == 0 {
				table.forget(key)
			} else {
				model = append(model, listedKey{key, keyUse{random.Uint64(), random.Uint64(), step}})
				table.put(key, model[len(model)-1].use)
			}
			if step%500 == 499 {
				n := random.IntN(500)
				table.forgetOldest(uint64(n))
				model = model[min(n, len(model)):]
				if !slices.Equal(listKeys(&table), model) || !slices.Equal(listKeys(&clone), cloned) {
					t.Fatalf("seed %d: the table or its clone differs", seed)
				}
				clone, cloned = table.clone(), slices.Clone(model)
			}
			if table.size != len(model) || len(model) > 0 && table.oldest != model[0].use.at {
				t.Fatalf("seed %d: %d keys from %d on, want %d", seed, table.size, table.oldest, len(model))
			}
		}
	}
}

// A checkpoint of format 1 lists them by their digest.
func TestKeysThatAreLoadedOutOfOrderExpireInOrder(t *testing.T) {
	r := newRig(t)
	must(r.Create(Queue, "q", DefaultSettings()))
	keys := &r.state.byName[Queue]["q"].keys
	for i, at := range []Time{3, 1, 2} {
		keys.put(digest{1, uint64(i)}, keyUse{at: at})
	}
	loaded := &r.recovered(encoded(r.state), 0).byName[Queue]["q"].keys
	if loaded.forgetOldest(2); !slices.Equal(listKeys(loaded), listKeys(keys)[:1]) {
		t.Errorf("%v are left", listKeys(loaded))
	}
}
