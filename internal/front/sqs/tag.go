package sqs

import (
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

type queueTags struct {
	Tags map[string]string `json:",omitempty" query:"Tag|Tags,Key,Value"`
}

type tagQueueInput struct {
	queueAddress
	queueTags
}

func (c call) tagQueue(in *tagQueueInput) error {
	return c.configureQueue(in.queueAddress, func(_ string, s *queue.Settings) error {
		if len(in.Tags) == 0 {
			return aws.Missing("Tags")
		}
		return aws.AddTags(s.Tags, in.Tags)
	})
}

type untagQueueInput struct {
	queueAddress
	TagKeys []string `query:"TagKey"`
}

func (c call) untagQueue(in *untagQueueInput) error {
	return c.configureQueue(in.queueAddress, func(_ string, s *queue.Settings) error { return aws.RemoveTags(s.Tags, in.TagKeys) })
}

func (c call) listQueueTags(in *queueAddress) (queueTags, error) {
	info, err := c.describeQueue(*in)
	return queueTags{info.Settings.Tags}, err
}
