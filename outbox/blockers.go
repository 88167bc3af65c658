package outbox

// blockers are the rows that cannot be sent, and that later rows of their group
// must not pass. The zero value has none.
type blockers struct {
	byGroup      map[string]int64 // the id of the oldest
	unknownGroup int64            // the id of the oldest whose group cannot be read; it blocks every group
}

func (h *blockers) add(id int64, header []byte) {
	group, known := groupOf(header)
	if !known {
		h.unknownGroup = oldest(h.unknownGroup, id)
		return
	}
	if h.byGroup == nil {
		h.byGroup = map[string]int64{}
	}
	h.byGroup[group] = oldest(h.byGroup[group], id)
}

// before returns the id of a row that blocks this one, or zero.
func (h *blockers) before(id int64, group string) int64 {
	if first := oldest(h.unknownGroup, h.byGroup[group]); first < id {
		return first
	}
	return 0
}

// oldest takes zero for no row.
func oldest(a, b int64) int64 {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
