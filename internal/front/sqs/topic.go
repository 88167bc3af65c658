package sqs

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
)

const (
	maxTopicNameLength = 256
	defaultPublishSize = 256 << 10
	snsPageSize        = 100
)

// A topicAddress is the start of every input that names a topic.
type topicAddress struct{ TopicArn string }

// topicName finds the topic of an ARN, and checks the caller's right on it.
func (c *call) topicName(arn string, right auth.Right) (string, error) {
	name, err := c.topicARN.name("TopicArn", arn)
	return name, cmp.Or(err, c.key.Check(right, name))
}

func (c *call) describeTopic(arn string) (queue.Info, error) {
	name, err := c.topicName(arn, auth.See)
	if err != nil {
		return queue.Info{}, err
	}
	return c.broker.Info(queue.Topic, name)
}

func (c *call) configureTopic(arn string, change func(*queue.Settings) error) error {
	name, err := c.topicName(arn, auth.Admin)
	if err == nil {
		_, err = c.broker.Configure(queue.Topic, name, change)
	}
	return err
}

type createTopicInput struct {
	topicTags
	Name                 string
	Attributes           map[string]string `query:"Attributes.entry,key,value"`
	DataProtectionPolicy string
}

func (c *call) createTopic(in *createTopicInput) (out topicAddress, err error) {
	if err := c.key.Check(auth.Admin, in.Name); err != nil {
		return out, err
	}
	fresh := queue.DefaultSettings()
	fresh.DropUnheard, fresh.MaxMessageSize = true, defaultPublishSize
	fresh.Tags, fresh.Notes = map[string]string{}, map[string]string{}
	fresh.FIFO, _ = parseBool(in.Attributes[fifoTopic])
	if fifo, valid := isFIFOName(in.Name, maxTopicNameLength); !valid || fifo != fresh.FIFO {
		return out, badParameter("Topic Name", "it is 1 to 256 letters, digits, hyphens and underscores, and ends with .fifo if FifoTopic is true")
	}
	if in.DataProtectionPolicy != "" {
		return out, badParameter("DataProtectionPolicy", "vowq does not inspect messages")
	}
	for _, name := range slices.Sorted(maps.Keys(in.Attributes)) {
		if err := setTopicAttribute(&fresh, name, in.Attributes[name]); err != nil {
			return out, err
		}
	}
	if err := addTags(fresh.Tags, in.Tags); err != nil {
		return out, err
	}
	info, _, err := c.broker.Create(queue.Topic, in.Name, fresh)
	if err != nil {
		return out, err
	}
	existing, wanted := c.topicAttributes(in.Name, &info.Settings), c.topicAttributes(in.Name, &fresh)
	for name := range in.Attributes {
		if !sameJSON(existing[name], wanted[name]) {
			return out, badParameter("Attributes", "Topic already exists with different attributes")
		}
	}
	if len(in.Tags) > 0 && !maps.Equal(in.Tags, info.Settings.Tags) {
		return out, badParameter("Tags", "Topic already exists with different tags")
	}
	return topicAddress{c.topicARN.of(in.Name)}, nil
}

func (c *call) deleteTopic(in *topicAddress) error {
	name, err := c.topicName(in.TopicArn, auth.Admin)
	if err != nil {
		return err
	}
	return ifNotFound(c.broker.Drop(queue.Topic, name), nil)
}

type continuation struct {
	NextToken string `json:",omitempty"`
}

type listTopicsOutput struct {
	Topics []topicAddress `query:"Topics.member"`
	continuation
}

func (c *call) listTopics(in *continuation) (out listTopicsOutput, err error) {
	var names []string
	names, out.NextToken, err = c.page(c.named(queue.Topic, ""), in.NextToken, snsPageSize)
	for _, name := range names {
		out.Topics = append(out.Topics, topicAddress{c.topicARN.of(name)})
	}
	return out, err
}

type snsAttributes struct {
	Attributes map[string]string `query:"Attributes.entry,key,value"`
}

func (c *call) getTopicAttributes(in *topicAddress) (snsAttributes, error) {
	info, err := c.describeTopic(in.TopicArn)
	all := c.topicAttributes(info.Name, &info.Settings)
	all["SubscriptionsConfirmed"] = strconv.Itoa(len(info.Subscriptions))
	return snsAttributes{all}, err
}

type attributeChange struct{ AttributeName, AttributeValue string }

type setTopicInput struct {
	topicAddress
	attributeChange
}

func (c *call) setTopicAttributes(in *setTopicInput) error {
	return c.configureTopic(in.TopicArn, func(s *queue.Settings) error { return setTopicAttribute(s, in.AttributeName, in.AttributeValue) })
}

type topicTags struct {
	Tags map[string]string `query:"Tags.member,Key,Value"`
}

type tagTopicInput struct {
	ResourceArn string
	topicTags
	TagKeys []string `query:"TagKeys.member"`
}

var errNoTagged = noSuchTagged.with("Resource does not exist")

func (c *call) tagTopic(in *tagTopicInput) (struct{}, error) {
	err := c.configureTopic(in.ResourceArn, func(s *queue.Settings) error { return addTags(s.Tags, in.Tags) })
	return struct{}{}, ifNotFound(err, errNoTagged)
}

func (c *call) untagTopic(in *tagTopicInput) (struct{}, error) {
	err := c.configureTopic(in.ResourceArn, func(s *queue.Settings) error { return removeTags(s.Tags, in.TagKeys) })
	return struct{}{}, ifNotFound(err, errNoTagged)
}

func (c *call) listTopicTags(in *tagTopicInput) (topicTags, error) {
	info, err := c.describeTopic(in.ResourceArn)
	return topicTags{info.Settings.Tags}, ifNotFound(err, errNoTagged)
}

type topicPermissionInput struct {
	topicAddress
	Label    string
	Accounts []string `query:"AWSAccountId.member"`
	Actions  []string `query:"ActionName.member"`
}

func (c *call) addTopicPermission(in *topicPermissionInput) error {
	return c.editTopicPolicy(in.TopicArn, func(p policy) error {
		return c.grant(p, in.TopicArn, permission{in.Label, in.Accounts, in.Actions})
	})
}

func (c *call) removeTopicPermission(in *topicPermissionInput) error {
	return c.editTopicPolicy(in.TopicArn, func(p policy) error { return p.revoke(in.Label) })
}

func (c *call) editTopicPolicy(arn string, edit func(policy) error) error {
	return c.configureTopic(arn, func(s *queue.Settings) error {
		p, found := parsePolicy(s.Notes[topicNote+policyAttribute])
		if !found {
			p = c.defaultTopicPolicy(arn)
		}
		if err := edit(p); err != nil {
			return err
		}
		return setTopicAttribute(s, policyAttribute, jsonText(p))
	})
}
