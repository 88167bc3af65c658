package sqs

import (
	"testing"
	"time"

	"github.com/vowq/vowq/internal/front/aws/awstest"
)

// The manual's account of a job that always outlasts its timeout.
func TestALateDeleteWorksOnlyUntilTheNextDelivery(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("dead", nil)
		c.Create("q", object{"VisibilityTimeout": "30", "RedrivePolicy": awstest.RedriveTo("dead", 2)})
		work := func() string {
			receipt := c.Receive("q", "slow").Receipt()
			time.Sleep(31 * time.Second)
			return receipt
		}
		finish := func(receipt string) { c.On("q", "DeleteMessage", object{"ReceiptHandle": receipt}).OK() }

		c.Send("q", "slow")
		finish(work())
		c.Receive("q")
		c.Receive("dead")

		c.Send("q", "slow")
		first, second := work(), work()
		finish(first)
		c.Receive("q") // an idle worker's, which moves it
		finish(second)
		c.Receive("dead", "slow")

		c.Set("q", "RedrivePolicy", "").OK()
		c.Send("q", "slow")
		for previous, round := work(), 0; round < 5; round++ {
			next := work()
			finish(previous)
			previous = next
		}
	})
}
