package vowq_test

import (
	"context"
	"fmt"

	"github.com/vowq/vowq"
)

type Welcome struct{ Email string }

var welcome = vowq.Kind[Welcome]{Name: "welcome"}

func greet(_ context.Context, job vowq.Job[Welcome]) error {
	fmt.Println("welcome,", job.Args.Email)
	return nil // an error would have it tried again
}

func run(ctx context.Context, url string) {
	client, err := vowq.NewClient(vowq.Config{URL: url})
	check(err)
	jobs := client.Queue("jobs")
	check(jobs.CreateIfMissing(ctx, vowq.Settings{}))

	_, err = welcome.Send(ctx, jobs, Welcome{Email: "new@example.com"})
	check(err)

	check(jobs.Work(ctx, vowq.Dispatch(welcome.Handle(greet)), vowq.WorkOptions{Concurrency: 10, UntilIdle: true}))
}

func ExampleKind() {
	url, stopBroker := startBroker()
	defer stopBroker()
	run(context.Background(), url)
	// Output: welcome, new@example.com
}
