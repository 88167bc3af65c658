// Package vowq is the Go client and worker of the vowq message queue.
//
// A [Client] hands out a [Queue] or [Topic] by name. [Queue.Send] returns once
// the message is on the broker's disk, and [Queue.Work] runs a function for each
// message until that function has succeeded:
//
//	client, err := vowq.NewClient(vowq.Config{URL: "http://127.0.0.1:9324"})
//	emails := client.Queue("emails")
//	_, err = emails.Send(ctx, vowq.Message{Body: order, Key: orderID})
//	err = emails.Work(ctx, sendEmail, vowq.WorkOptions{Concurrency: 70})
//
// A [Kind] is a job with typed arguments, declared once for senders and workers.
// A [Schedule] sends a message at set times. [Queue.Lookup] tells what became of a
// message, and a [Filter] finds those to look at, redrive, replay or remove.
//
// A message can be delivered more than once, because a worker can die between
// its effect and its delete. Package once turns repeated deliveries into one
// effect, package outbox sends as part of a SQL transaction, and package
// vowqtest gives a test a real broker.
package vowq
