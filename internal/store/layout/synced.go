package layout

// SyncedSize is the size of the synced file, which is laid out as
//
//	index 8 | term 8 | end 8 | checksum 4
const SyncedSize = 28

// ReadSynced returns the zero Mark if the file is missing, torn or damaged.
func ReadSynced(d Dir, s Salt) (m Mark, err error) {
	record := make([]byte, SyncedSize)
	if _, err := d.ReadAt(SyncedName, record, 0); err != nil && !IsDamage(err) {
		return m, err
	}
	if s.Sealed(0, record) {
		DecodeUint64s(record, &m.Index, &m.Term, &m.End)
	}
	return m, nil
}

// EncodeSynced returns the contents of a synced file that names m.
func EncodeSynced(s Salt, m Mark) []byte {
	return s.Seal(0, AppendUint64s(nil, m.Index, m.Term, m.End))
}
