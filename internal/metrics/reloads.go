package metrics

// Reloads counts a node's reloads since its start.
type Reloads struct {
	Applied, Failed uint64
	LastFailed      bool
	NeedRestart     int // options
}

func (s sink) reloads(r Reloads) {
	const help = "Reloads of the keys, certificates and config file, by their result."
	s.counter("reloads_total", help, r.Applied, "result", "applied")
	s.counter("reloads_total", help, r.Failed, "result", "failed")
	s.gauge("last_reload_failed", "Whether the latest reload failed, so that the files differ from what is in force.", number(r.LastFailed))
	s.gauge("options_awaiting_restart", "Options that a reload found changed, and that only a restart applies.", float64(r.NeedRestart))
}
