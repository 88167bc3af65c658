package metrics

import (
	"io"
	"strconv"

	"github.com/vowq/vowq/internal/measure"
)

const namespace = "vowq_"

// The kinds of family.
const (
	gauge     = "gauge"
	counter   = "counter"
	histogram = "histogram"
)

// A family is the series of one name, which is given without the namespace.
type family struct{ name, kind, help string }

// A textWriter writes Prometheus's text format as it goes. The client library
// first builds some 300 bytes of objects for each series, and there can be millions.
//
// It escapes nothing: help texts are ours, and a label's value is one of our
// words or the name of a queue, which has no quote, backslash or newline.
type textWriter struct {
	out    io.Writer
	buffer []byte
	err    error
	family family // of the latest header
}

const flushSize = 64 << 10

func label(name, value string) string { return name + `="` + value + `"` }

// header begins a family, unless it is the current one.
func (w *textWriter) header(f family) {
	if f != w.family {
		w.family = f
		w.buffer = append(w.buffer, "# HELP "+namespace+f.name+" "+f.help+"\n# TYPE "+namespace+f.name+" "+f.kind+"\n"...)
	}
}

// sample writes a series of the current family.
func (w *textWriter) sample(suffix, labels string, value float64) {
	if labels == "" {
		w.line(namespace+w.family.name+suffix, "", " ", value)
		return
	}
	w.line(namespace+w.family.name+suffix+"{", labels, "} ", value)
}

func (w *textWriter) line(start, middle, end string, value float64) {
	w.buffer = append(w.buffer, start...)
	w.buffer = append(w.buffer, middle...)
	w.buffer = append(w.buffer, end...)
	if whole := int64(value); float64(whole) == value {
		w.buffer = strconv.AppendInt(w.buffer, whole, 10)
	} else {
		w.buffer = strconv.AppendFloat(w.buffer, value, 'g', -1, 64)
	}
	if w.buffer = append(w.buffer, '\n'); len(w.buffer) >= flushSize {
		w.flush()
	}
}

func (w *textWriter) histogram(labels string, scale *measure.Scale, h *measure.Histogram) {
	others, count := "", uint64(0)
	if labels != "" {
		others = labels + ","
	}
	for i, n := range h.Buckets {
		bound := "+Inf"
		if count += n; i < len(scale) {
			bound = strconv.FormatFloat(scale[i].Seconds(), 'g', -1, 64)
		}
		w.sample("_bucket", others+label("le", bound), float64(count))
	}
	w.sample("_sum", labels, h.Sum/1e9)
	w.sample("_count", labels, float64(count))
}

func (w *textWriter) flush() {
	if w.err == nil {
		_, w.err = w.out.Write(w.buffer)
	}
	w.buffer = w.buffer[:0]
}
