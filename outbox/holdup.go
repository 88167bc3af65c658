package outbox

// Holdups are the rows that cannot be sent, and that later rows of their group
// must not pass. The zero value has none.
type holdups struct {
	byGroup map[string]int64 // the id of the oldest
	unread  int64            // that of the oldest whose group cannot be read, and so may be any
}

func (h *holdups) add(id int64, header []byte) {
	group, known := groupOf(header)
	if !known {
		h.unread = oldest(h.unread, id)
		return
	}
	if h.byGroup == nil {
		h.byGroup = map[string]int64{}
	}
	h.byGroup[group] = oldest(h.byGroup[group], id)
}

// before returns the id of a row that holds up this one, or zero.
func (h *holdups) before(id int64, group string) int64 {
	if first := oldest(h.unread, h.byGroup[group]); first < id {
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
