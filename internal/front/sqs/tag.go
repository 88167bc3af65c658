package sqs

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/queue"
)

const (
	maxTags           = 50
	maxTagKeyLength   = 128
	maxTagValueLength = 256
)

var tagPattern = regexp.MustCompile(`^[\pL\pN\pZ\t\n\r_.:/=+@-]*$`)

func isTagText(text string, limit int) bool {
	return utf8.RuneCountInString(text) <= limit && tagPattern.MatchString(text)
}

// addTags is for queues and topics alike.
func addTags(tags, more map[string]string) error {
	const allowed = " letters, digits, spaces and _ . : / = + - @"
	for key, value := range more {
		switch {
		case key == "" || !isTagText(key, maxTagKeyLength):
			return badValue("Tags", key, "A tag's key is 1 to 128"+allowed)
		case strings.HasPrefix(strings.ToLower(key), "aws:"):
			return badValue("Tags", key, "The prefix aws: is reserved.")
		case !isTagText(value, maxTagValueLength):
			return badValue("Tags", value, "A tag's value is at most 256"+allowed)
		}
		tags[key] = value
	}
	if len(tags) > maxTags {
		return errTooManyTags
	}
	return nil
}

var errTooManyTags = invalidValue.with("Too many tags: the limit is %d.", maxTags)

func removeTags(tags map[string]string, keys []string) error {
	if len(keys) == 0 {
		return missing("TagKeys")
	}
	for _, key := range keys {
		delete(tags, key)
	}
	return nil
}

type queueTags struct {
	Tags map[string]string `json:",omitempty" query:"Tag|Tags,Key,Value"`
}

type tagQueueInput struct {
	queueAddress
	queueTags
}

func (c *call) tagQueue(in *tagQueueInput) error {
	return c.configureQueue(in.queueAddress, func(_ string, s *queue.Settings) error {
		if len(in.Tags) == 0 {
			return missing("Tags")
		}
		return addTags(s.Tags, in.Tags)
	})
}

type untagQueueInput struct {
	queueAddress
	TagKeys []string `query:"TagKey"`
}

func (c *call) untagQueue(in *untagQueueInput) error {
	return c.configureQueue(in.queueAddress, func(_ string, s *queue.Settings) error { return removeTags(s.Tags, in.TagKeys) })
}

func (c *call) listQueueTags(in *queueAddress) (queueTags, error) {
	info, err := c.describeQueue(*in)
	return queueTags{info.Settings.Tags}, err
}
