package sqs

import (
	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

const maxQueuesPerPage = 1000

func (c call) sourcesOf(deadLetter string) aws.Lister {
	return func(after string, visit func(string) bool) error {
		sources, err := c.broker.DeadLetterSources(deadLetter)
		for _, name := range sources {
			if name > after && !visit(name) {
				break
			}
		}
		return err
	}
}

type paging struct {
	MaxResults *int
	NextToken  string
}

func (c call) queueURLs(in paging, list aws.Lister) (urls []string, next string, err error) {
	if err := checkRange("MaxResults", in.MaxResults, 1, maxQueuesPerPage, "MaxResults must be an integer between 1 and 1000."); err != nil {
		return nil, "", err
	}
	urls, next, err = c.Page(list, in.NextToken, aws.ValueOr(in.MaxResults, maxQueuesPerPage))
	for i, name := range urls {
		urls[i] = c.queueURL(name)
	}
	if in.MaxResults == nil {
		next = ""
	}
	return urls, next, err
}

type listQueuesInput struct {
	paging
	QueueNamePrefix string
}

type listQueuesOutput struct {
	URLs      []string `json:"QueueUrls,omitempty" query:"QueueUrl"`
	NextToken string   `json:",omitempty"`
}

func (c call) listQueues(in *listQueuesInput) (out listQueuesOutput, err error) {
	if c.onQueuePath() {
		return out, c.WrongAction()
	}
	out.URLs, out.NextToken, err = c.queueURLs(in.paging, aws.ByPrefix(c.broker, queue.Queue, in.QueueNamePrefix))
	return out, err
}

type listSourcesInput struct {
	queueAddress
	paging
}

type listSourcesOutput struct {
	URLs      []string `json:"queueUrls,omitempty" query:"QueueUrl"`
	NextToken string   `json:",omitempty"`
}

func (c call) listDeadLetterSources(in *listSourcesInput) (out listSourcesOutput, err error) {
	name, _, err := c.openQueue(in.queueAddress, auth.See)
	if err == nil {
		out.URLs, out.NextToken, err = c.queueURLs(in.paging, c.sourcesOf(name))
	}
	return out, err
}
