package compact

import "github.com/vowq/vowq/internal/wire"

func (w *writer) receipts(receipts []string) {
	w.count(len(receipts))
	for _, receipt := range receipts {
		w.text(tagReceipt, receipt)
		w.end()
	}
}

func (w *writer) deletion(d *wire.Deletion) {
	w.receipts(d.Receipts)
	w.text(tagResult, d.Result)
	w.end()
}

func (w *writer) extension(e *wire.Extension) {
	w.receipts(e.Receipts)
	if e.Visibility != nil {
		w.alwaysNumber(tagVisibility, int64(*e.Visibility))
	}
	w.end()
}

func (r *reader) receipts() []string {
	receipts := make([]string, r.count("receipts", wire.MaxBatch))
	for i := range receipts {
		for r.next() {
			if r.tag == tagReceipt {
				receipts[i] = string(r.value)
			} else {
				r.unknownField()
			}
		}
	}
	return receipts
}

func (r *reader) deletion(d *wire.Deletion) {
	for d.Receipts = r.receipts(); r.next(); {
		if r.tag == tagResult {
			d.Result = string(r.value)
		} else {
			r.unknownField()
		}
	}
}

func (r *reader) extension(e *wire.Extension) {
	for e.Receipts = r.receipts(); r.next(); {
		if r.tag == tagVisibility {
			e.Visibility = new(r.duration())
		} else {
			r.unknownField()
		}
	}
}

func (w *writer) settled(s *wire.Settled) {
	w.count(len(s.Results))
	for i := range s.Results {
		w.hold(&s.Results[i].Hold)
		w.text(tagOutcome, string(s.Results[i].Outcome))
		w.end()
	}
	w.end()
}

func (r *reader) settled(s *wire.Settled) {
	s.Results = make([]wire.Settlement, r.count("results", wire.MaxBatch))
	for i := range s.Results {
		for r.next() {
			if r.tag == tagOutcome {
				s.Results[i].Outcome = wire.Outcome(r.text())
			} else {
				r.holdField(&s.Results[i].Hold)
			}
		}
	}
	r.noFields()
}

func (w *writer) hold(h *wire.Hold) {
	w.time(tagDeadline, h.Deadline)
	w.number(tagExpiresIn, int64(h.ExpiresIn))
}

func (r *reader) holdField(h *wire.Hold) {
	switch r.tag {
	case tagDeadline:
		h.Deadline = r.time()
	case tagExpiresIn:
		h.ExpiresIn = r.duration()
	}
}
