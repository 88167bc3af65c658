package sns

import (
	"testing"
	"testing/synctest"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/aws/awstest"
	"github.com/vowq/vowq/internal/front/sqs"
)

type (
	client = awstest.Client
	reply  = awstest.Reply
	object = awstest.Object
)

func newClient(t *testing.T, b *broker.Broker, options aws.Options) *client {
	return &client{T: t, Broker: b, Front: WithCertificate(b, aws.NewHandler(sqs.New(b, options.Config), New(b), options))}
}

// inBubble runs a test on a new broker, with fake time.
func inBubble(t *testing.T, test func(c *client)) {
	synctest.Test(t, func(t *testing.T) { test(newClient(t, brokertest.New(t), aws.Options{})) })
}
