package main

import (
	"fmt"
	"time"
)

func (b *bench) reclaim() {
	b.stragglers()
	b.endlessReleases()
}

// handleEach has one consumer answer count messages.
func handleEach(p *process, queue string, count int, answer func(c *conn, n int, id []byte)) {
	c, n := dial(p.address), 0
	defer c.Close()
	nsqDriver{}.answer(c, queue, func(id []byte) bool {
		n++
		answer(c, n, id)
		return n < count
	})
	// Closing with unread messages would reset the connection, and lose the last answers.
	c.put("CLS\n", nil, "")
	for kind := uint32(nsqMessageFrame); kind == nsqMessageFrame; {
		kind, _ = nsqFrame(c)
	}
}

func (b *bench) stragglers() {
	const count, watch = 1_200_000_000 / small / 100 * 100, 20 * time.Second
	p, remove := b.start(b.lone())
	defer remove()
	fill(nsqDriver{}, p, queueName, count)
	full := p.mebibytes()
	handleEach(p, queueName, count, func(c *conn, n int, id []byte) {
		if n%100 == 0 {
			c.put("REQ ", id, " 3600000\n")
		} else {
			c.put("FIN ", id, "\n")
		}
	})
	t := newTable(fmt.Sprintf("1.2 GB passes through (%.0f MiB at most), and one message in a hundred stays", full), "after\tMiB")
	defer t.print()
	for waited := time.Duration(0); waited <= watch; waited += watch / 4 {
		t.row("%s\t%.0f", waited, p.mebibytes())
		time.Sleep(watch / 4)
	}
}

func (b *bench) endlessReleases() {
	const releases = 5_000_000
	p, remove := b.start(b.lone())
	defer remove()
	fill(nsqDriver{}, p, queueName, 10_000)
	t := newTable("The same 10,000 messages are released again and again", "releases\tMiB\tfirst delivery after kill -9")
	defer t.print()
	for round := 1; round <= 6; round++ {
		handleEach(p, queueName, releases, func(c *conn, _ int, id []byte) { c.put("REQ ", id, " 0\n") })
		t.row("%d\t%.0f\t%s", round*releases, p.mebibytes(), rounded(firstDelivery(nsqDriver{}, p)))
	}
}
