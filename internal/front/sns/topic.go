package sns

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

const (
	maxTopicNameLength = 256
	defaultPublishSize = 256 << 10
	pageSize           = 100
	arnElements        = 6
)

// A topicAddress is the start of every input that names a topic.
type topicAddress struct{ TopicArn string }

// nameInARN returns what follows the account in the ARN of a topic or subscription.
func (c call) nameInARN(parameter, arn string) (string, error) {
	if elements := strings.Count(arn, ":") + 1; arn != "" && elements < arnElements {
		return "", badParameter(parameter, fmt.Sprintf("An ARN must have at least %d elements, not %d", arnElements, elements))
	}
	return c.TopicARN.Name(parameter, arn)
}

// topicName finds the topic of an ARN, and checks the caller's right on it.
func (c call) topicName(arn string, right auth.Right) (string, error) {
	name, err := c.nameInARN("TopicArn", arn)
	return name, cmp.Or(err, c.Key.Check(right, name))
}

func (c call) describeTopic(arn string) (queue.Info, error) {
	name, err := c.topicName(arn, auth.See)
	if err != nil {
		return queue.Info{}, err
	}
	return c.broker.Info(queue.Topic, name)
}

func (c call) configureTopic(arn string, change func(*queue.Settings) error) error {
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

func (c call) createTopic(in *createTopicInput) (out topicAddress, err error) {
	if err := c.Key.Check(auth.Admin, in.Name); err != nil {
		return out, err
	}
	fresh := queue.DefaultSettings()
	fresh.DropUnheard, fresh.MaxMessageSize = true, defaultPublishSize
	fresh.Tags, fresh.Notes = map[string]string{}, map[string]string{}
	fresh.FIFO, _ = aws.ParseBool(in.Attributes[fifoTopic])
	if fifo, valid := aws.ParseName(in.Name, maxTopicNameLength); !valid || fifo != fresh.FIFO {
		return out, badParameter("Topic Name", "it is 1 to 256 letters, digits, hyphens and underscores, and ends with .fifo if FifoTopic is true")
	}
	if in.DataProtectionPolicy != "" {
		return out, badParameter("DataProtectionPolicy", "vowq does not inspect messages")
	}
	for _, name := range slices.Sorted(maps.Keys(in.Attributes)) {
		if err := setTopicAttribute(&fresh, name, in.Attributes[name]); err != nil {
			return out, asListedAttribute(err)
		}
	}
	if err := in.addTo(fresh.Tags); err != nil {
		return out, err
	}
	info, _, err := c.broker.Create(queue.Topic, in.Name, fresh)
	if err != nil {
		return out, ifOverLimit(err, tooManyTopics)
	}
	existing, wanted := c.topicAttributes(in.Name, &info.Settings), c.topicAttributes(in.Name, &fresh)
	for name := range in.Attributes {
		if !aws.SameJSON(cmp.Or(existing[name], unshownDefaults[name]), cmp.Or(wanted[name], unshownDefaults[name])) {
			return out, badParameter("Attributes", "Topic already exists with different attributes")
		}
	}
	for key, value := range fresh.Tags {
		if has, found := info.Settings.Tags[key]; !found || has != value {
			return out, badParameter("Tags", "Topic already exists with different tags")
		}
	}
	return topicAddress{c.TopicARN.Of(in.Name)}, nil
}

func (c call) deleteTopic(in *topicAddress) error {
	name, err := c.topicName(in.TopicArn, auth.Admin)
	if err != nil {
		return err
	}
	return aws.IfNotFound(c.broker.Drop(queue.Topic, name), nil)
}

type attributeList struct {
	Attributes map[string]string `query:"Attributes.entry,key,value"`
}

func (c call) getTopicAttributes(in *topicAddress) (attributeList, error) {
	info, err := c.describeTopic(in.TopicArn)
	all := c.topicAttributes(info.Name, &info.Settings)
	all["SubscriptionsConfirmed"] = strconv.Itoa(len(info.Subscriptions))
	counts := map[stage]int{}
	for _, q := range info.Owned {
		counts[stageOf(q.Subscribed, q.Notes)]++
	}
	all["SubscriptionsPending"], all["SubscriptionsDeleted"] = strconv.Itoa(counts[pending]), strconv.Itoa(counts[cancelled])
	return attributeList{all}, err
}

type attributeChange struct{ AttributeName, AttributeValue string }

type setTopicInput struct {
	topicAddress
	attributeChange
}

func (c call) setTopicAttributes(in *setTopicInput) error {
	if in.AttributeName == fifoTopic {
		return asLoneAttribute(unknownAttribute("a topic's type is fixed when it is created"))
	}
	err := c.configureTopic(in.TopicArn, func(s *queue.Settings) error { return setTopicAttribute(s, in.AttributeName, in.AttributeValue) })
	if err != nil || in.AttributeName != deliveryPolicyAttribute {
		return asLoneAttribute(err)
	}
	info, err := c.describeTopic(in.TopicArn)
	return cmp.Or(err, tidy(c.broker, &info))
}

type topicTags struct {
	Tags []tag `query:"Tags.member"`
}

type tag struct{ Key, Value string }

func (t topicTags) addTo(tags map[string]string) error {
	given := map[string]string{}
	for _, tag := range t.Tags {
		given[tag.Key] = tag.Value
	}
	if len(given) < len(t.Tags) {
		return invalid("Duplicated keys are not allowed.")
	}
	return aws.AddTags(tags, given)
}

type tagTopicInput struct {
	ResourceArn string
	topicTags
	TagKeys []string `query:"TagKeys.member"`
}

var errNoResource = resourceNotFound.With("Resource does not exist")

func (c call) tagTopic(in *tagTopicInput) (struct{}, error) {
	err := c.configureTopic(in.ResourceArn, func(s *queue.Settings) error { return in.addTo(s.Tags) })
	return struct{}{}, aws.IfNotFound(err, errNoResource)
}

func (c call) untagTopic(in *tagTopicInput) (struct{}, error) {
	err := c.configureTopic(in.ResourceArn, func(s *queue.Settings) error { return aws.RemoveTags(s.Tags, in.TagKeys) })
	return struct{}{}, aws.IfNotFound(err, errNoResource)
}

func (c call) listTopicTags(in *tagTopicInput) (out topicTags, err error) {
	info, err := c.describeTopic(in.ResourceArn)
	for _, key := range slices.Sorted(maps.Keys(info.Settings.Tags)) {
		out.Tags = append(out.Tags, tag{key, info.Settings.Tags[key]})
	}
	return out, aws.IfNotFound(err, errNoResource)
}

type topicPermissionInput struct {
	topicAddress
	Label    string
	Accounts []string `query:"AWSAccountId.member"`
	Actions  []string `query:"ActionName.member"`
}

// topicActionPattern matches the actions that a topic's policy may name.
var topicActionPattern = regexp.MustCompile(`(?i)^(\*|Publish|Subscribe|Receive|DeleteTopic|ListSubscriptionsByTopic|ListTagsForResource|` +
	`(Add|Remove)Permission|[GS]etTopicAttributes|(Get|Put)DataProtectionPolicy)$`)

func (c call) addTopicPermission(in *topicPermissionInput) error {
	return c.editTopicPolicy(in.TopicArn, func(p aws.Policy) error {
		switch {
		case p.Has(in.Label):
			return invalid("Statement already exists")
		case slices.ContainsFunc(in.Actions, func(name string) bool { return !topicActionPattern.MatchString(name) }):
			return invalid("Policy statement action out of service scope!")
		}
		return c.Grant(p, in.TopicArn, aws.Permission{Label: in.Label, Accounts: in.Accounts, Actions: in.Actions})
	})
}

func (c call) removeTopicPermission(in *topicPermissionInput) error {
	return c.editTopicPolicy(in.TopicArn, func(p aws.Policy) error {
		if in.Label != "" && !p.Has(in.Label) {
			return nil
		}
		return p.Revoke(in.Label)
	})
}

func (c call) editTopicPolicy(arn string, edit func(aws.Policy) error) error {
	return c.configureTopic(arn, func(s *queue.Settings) error {
		p, found := aws.ParsePolicy(s.Notes[notePrefix+aws.PolicyAttribute])
		if !found {
			p = c.defaultTopicPolicy(arn)
		}
		if err := edit(p); err != nil {
			return err
		}
		return asLoneAttribute(setTopicAttribute(s, aws.PolicyAttribute, aws.JSONText(p)))
	})
}
