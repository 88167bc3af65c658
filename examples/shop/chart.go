package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	rowEvery  = 5 * time.Second
	blockSize = 100 // messages
	barWidth  = 40  // blocks
)

// A chart draws the backlog, one row at a time.
type chart struct {
	screen io.Writer
	fail   func(error)

	mu      sync.Mutex
	nextRow time.Duration
	notes   []string
}

func (c *chart) begin(o options) {
	c.printf("A sale of %d orders a second, at %v times real speed.\n", orderRate, o.Speed)
	c.printf("Watch the broker at %s/console/\n\n time  backlog\n", o.BrokerURL)
}

// note puts an event beside the next row.
func (c *chart) note(event string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notes = append(c.notes, event)
}

func (c *chart) draw(now time.Duration, backlog int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now < c.nextRow && len(c.notes) == 0 {
		return
	}
	bar := strings.Repeat("█", min((backlog+blockSize/2)/blockSize, barWidth))
	seconds := int(now.Seconds())
	row := fmt.Sprintf("%2d:%02d  %7d %-*s %s", seconds/60, seconds%60, backlog, barWidth, bar, strings.Join(c.notes, "; "))
	c.printf("%s\n", strings.TrimRight(row, " "))
	c.nextRow, c.notes = now.Truncate(rowEvery)+rowEvery, nil
}

func (c *chart) printf(format string, args ...any) {
	if _, err := fmt.Fprintf(c.screen, format, args...); err != nil {
		c.fail(err)
	}
}
