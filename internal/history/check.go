package history

import (
	"errors"
	"math"
	"slices"

	"github.com/vowq/vowq/internal/store/layout"
)

// Check reads every file in full, and returns the first damage in each. It changes nothing.
func (k *Keeper) Check() (found []*layout.DamageError) {
	for _, listed := range k.home.Files.List() {
		number, _, _ := layout.ParsePositionName(listed.Name)
		f, err := k.load(fileID(number), listed.Size)
		if err == nil {
			err = k.verify(f)
		}
		if damage, damaged := errors.AsType[*layout.DamageError](err); damaged {
			found = append(found, damage)
		} else if err != nil {
			found = append(found, &layout.DamageError{File: k.dir.Path(listed.Name), Reason: err.Error()})
		}
	}
	return found
}

func (d folder) verify(f *file) (err error) {
	var rows []row
	for _, s := range f.sections {
		for i := 0; i < len(s.blocks) && err == nil; i++ {
			rows, err = d.rows(rows, s, &s.blocks[i])
		}
		for i := 0; i < len(s.buckets) && err == nil; i++ {
			_, err = d.read(f, s.buckets[i])
		}
	}
	return err
}

// Mend rewrites each damaged file with its sound blocks, and removes one whose directory is lost.
func (k *Keeper) Mend() error {
	if err := k.home.Files.Remove(k.unloaded...); err != nil {
		return err
	}
	s := &Save{keeper: k, lastTry: true, kept: map[uint64]bounds{}}
	for number := range k.filed {
		s.kept[number] = bounds{known: true, since: math.MinInt64}
	}
	for i, f := range slices.Backward(k.files) {
		if k.verify(f) == nil {
			continue
		}
		if err := s.rewrite(i, i+1, true); err != nil {
			return err
		}
	}
	return nil
}
