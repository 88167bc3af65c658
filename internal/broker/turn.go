package broker

import "runtime"

// largeRead is the size above which paced inboxes take turns. Otherwise a crowd
// of receivers would all read and encode at once, with no bound on their memory
// and no processor left for anyone else.
const largeRead = 1 << 20

// turns has a token for each large read whose answer is not yet encoded.
type turns chan struct{}

func newTurns() turns { return make(turns, 2*runtime.GOMAXPROCS(0)) }

func (i *Inbox) takeTurn(of turns, size int) {
	if i.Paced && size > largeRead {
		of <- struct{}{}
		i.turn = of
	}
}

// EndTurn lets the next large read begin. The owner of a paced inbox calls it
// after each use, once the answer is encoded and before it waits for a client.
func (i *Inbox) EndTurn() {
	if i.turn != nil {
		<-i.turn
		i.turn, i.deliveries, i.waiter.got.Deliveries = nil, nil, nil // they would pin the records
	}
}
