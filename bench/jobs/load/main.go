// Command load sends and works jobs through the Go library, for command jobs. It
// prints the seconds that have passed and the jobs finished and sent, at each
// interval. It is one file and uses only what the first release has, so that it
// can be built against any of them.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"runtime/pprof"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/vowq/vowq"
)

var (
	url      = flag.String("url", "", "of the broker")
	duration = flag.Duration("duration", time.Second, "of the run")
	interval = flag.Duration("interval", time.Second, "between reports")
	senders  = flag.Int("senders", 64, "goroutines that send")
	handlers = flag.Int("handlers", 500, "that run at once; with none, sends are counted")
	groups   = flag.Int("groups", 0, "of a FIFO queue; zero for a standard one")
	set      = flag.String("set", "", "settings of the queue to change, as JSON")
	profile  = flag.String("cpuprofile", "", "file for a CPU profile")
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// changeSettings goes round the library, whose first release lacks the later settings.
func changeSettings() {
	request, err := http.NewRequest(http.MethodPatch, "http://"+*url+"/v1/queues/q", bytes.NewBufferString(*set))
	check(err)
	response, err := http.DefaultClient.Do(request)
	check(err)
	if check(response.Body.Close()); response.StatusCode != http.StatusOK {
		log.Fatal("-set is refused: ", response.Status)
	}
}

func main() {
	flag.Parse()
	if *url == "" {
		log.Fatal("-url is needed")
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	client, err := vowq.NewClient(vowq.Config{URL: *url})
	check(err)
	queue := client.Queue("q")
	check(queue.Create(ctx, vowq.Settings{FIFO: *groups > 0}))
	if *set != "" {
		changeSettings()
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		check(err)
		check(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
	}

	var sent, handled atomic.Int64
	finished, began := &sent, time.Now()
	if *handlers > 0 {
		finished = &handled
		go func() {
			check(queue.Work(ctx, func(context.Context, vowq.Delivery) error {
				handled.Add(1)
				return nil
			}, vowq.WorkOptions{Concurrency: *handlers}))
		}()
	}
	for i := range *senders {
		go func() {
			m := vowq.Message{Body: bytes.Repeat([]byte("x"), 256)}
			for n := i; ; n += *senders {
				if *groups > 0 {
					m.Group = strconv.Itoa(n % *groups)
				}
				if _, err := queue.Send(ctx, m); ctx.Err() == nil {
					check(err)
					sent.Add(1)
				} else {
					return
				}
			}
		}()
	}
	for due := time.Duration(0); due < *duration; {
		due = min(due+*interval, *duration)
		time.Sleep(due - time.Since(began))
		fmt.Println(time.Since(began).Seconds(), finished.Load(), sent.Load())
	}
}
