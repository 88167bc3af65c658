package vowq_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/server"
)

// startBroker stands in for `vowq serve`. A test would call vowqtest.New.
func startBroker() (url string, stop func()) {
	dir, err := os.MkdirTemp("", "vowq-example-")
	check(err)
	s, err := server.Start(server.Config{Data: dir, HTTP: "127.0.0.1:0"})
	check(err)
	return s.URL(), func() { check(errors.Join(s.Stop(), os.RemoveAll(dir))) }
}

// newQueue returns an empty queue in a broker of its own.
func newQueue(settings vowq.Settings) (queue *vowq.Queue, stop func()) {
	url, stop := startBroker()
	client, err := vowq.NewClient(vowq.Config{URL: url})
	check(err)
	queue = client.Queue("emails")
	check(queue.Create(context.Background(), settings))
	return queue, stop
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	url, stopBroker := startBroker()
	defer stopBroker()
	ctx, stop := context.WithCancel(context.Background())

	client, err := vowq.NewClient(vowq.Config{URL: url})
	check(err)
	emails := client.Queue("emails")
	check(emails.CreateIfMissing(ctx, vowq.Settings{Rate: 100, Backoff: time.Second}))

	_, err = emails.Send(ctx, vowq.Message{Body: []byte("order 1042"), Key: "order-1042"})
	check(err)

	check(emails.Work(ctx, func(_ context.Context, d vowq.Delivery) error {
		fmt.Printf("confirming %s\n", d.Body)
		stop() // a service stops at a signal instead: see signal.NotifyContext
		return nil
	}, vowq.WorkOptions{Concurrency: 70}))
	// Output: confirming order 1042
}

// A key makes it safe to send again when the first answer is in doubt.
func ExampleQueue_Send() {
	emails, stopBroker := newQueue(vowq.Settings{})
	defer stopBroker()
	ctx := context.Background()

	m := vowq.Message{Body: []byte("order 1042"), Key: "order-1042"}
	first, err := emails.Send(ctx, m)
	check(err)
	second, err := emails.Send(ctx, m)
	check(err)
	fmt.Println(second.Repeat, second.ID == first.ID)
	// Output: true true
}

func ExampleQueue_Receive() {
	emails, stopBroker := newQueue(vowq.Settings{})
	defer stopBroker()
	ctx := context.Background()
	_, err := emails.SendBatch(ctx, []vowq.Message{{Body: []byte("order 1")}, {Body: []byte("order 2")}})
	check(err)

	deliveries, err := emails.Receive(ctx, vowq.ReceiveOptions{Max: 10, Wait: 20 * time.Second})
	check(err)
	for _, d := range deliveries {
		fmt.Printf("%s, attempt %d\n", d.Body, d.Attempts)
		check(emails.Delete(ctx, d.Receipt))
	}
	// Output:
	// order 1, attempt 1
	// order 2, attempt 1
}

// A delayed message is a timer that survives a crash, and can be called off.
func ExampleQueue_Cancel() {
	emails, stopBroker := newQueue(vowq.Settings{})
	defer stopBroker()
	ctx := context.Background()

	reminder, err := emails.Send(ctx, vowq.Message{Body: []byte("your basket is waiting"), Delay: 24 * time.Hour})
	check(err)
	fmt.Println(emails.Cancel(ctx, reminder.ID))
	fmt.Println(errors.Is(emails.Cancel(ctx, reminder.ID), vowq.ErrNotFound))
	// Output:
	// <nil>
	// true
}

func ExampleQueue_Configure() {
	emails, stopBroker := newQueue(vowq.Settings{Rate: 100})
	defer stopBroker()
	ctx := context.Background()

	check(emails.Configure(ctx, func(s *vowq.Settings) { s.Rate /= 2 }))
	info, err := emails.Info(ctx)
	check(err)
	fmt.Println(info.Settings.Rate)
	// Output: 50
}

func ExampleRetryAfter() {
	emails, stopBroker := newQueue(vowq.Settings{})
	defer stopBroker()
	ctx, stop := context.WithCancel(context.Background())
	_, err := emails.Send(ctx, vowq.Message{Body: []byte("order 1042")})
	check(err)

	check(emails.Work(ctx, func(_ context.Context, d vowq.Delivery) error {
		if d.Attempts == 1 {
			return vowq.RetryAfter(50*time.Millisecond, errors.New("the provider is busy"))
		}
		fmt.Printf("attempt %d, because %s\n", d.Attempts, d.LastError)
		stop()
		return nil
	}, vowq.WorkOptions{Logger: slog.New(slog.DiscardHandler)}))
	// Output: attempt 2, because the provider is busy
}

func ExampleSnooze() {
	emails, stopBroker := newQueue(vowq.Settings{})
	defer stopBroker()
	ctx, stop := context.WithCancel(context.Background())
	_, err := emails.Send(ctx, vowq.Message{Body: []byte("order 1042")})
	check(err)

	paid := false
	check(emails.Work(ctx, func(_ context.Context, d vowq.Delivery) error {
		if !paid {
			paid = true
			return vowq.Snooze(50 * time.Millisecond)
		}
		fmt.Println("attempt", d.Attempts)
		stop()
		return nil
	}, vowq.WorkOptions{}))
	// Output: attempt 1
}

func ExampleTopic() {
	url, stopBroker := startBroker()
	defer stopBroker()
	ctx := context.Background()
	client, err := vowq.NewClient(vowq.Config{URL: url})
	check(err)

	orders, names := client.Topic("orders"), []string{"emails", "invoices", "archive"}
	check(orders.Create(ctx))
	for _, name := range names {
		check(client.Queue(name).Create(ctx, vowq.Settings{}))
		check(orders.Subscribe(ctx, name))
	}
	check(orders.Unsubscribe(ctx, "archive"))
	_, err = orders.Send(ctx, vowq.Message{Body: []byte("order 1042")})
	check(err)

	for _, name := range names {
		info, err := client.Queue(name).Info(ctx)
		check(err)
		fmt.Println(name, info.Ready)
	}
	// Output:
	// emails 1
	// invoices 1
	// archive 0
}
