package aws

import (
	"net/http"
	"strings"

	"github.com/vowq/vowq/internal/front/aws/sigv4"
)

// An account is the one AWS account that the broker stands for, as one caller sees it.
type account struct {
	AccountID          string
	QueueARN, TopicARN arnPrefix
}

// An arnPrefix writes and reads ARNs up to the name of their queue or topic.
type arnPrefix struct {
	written string
	also    string // is read too, unless it is empty
	// anyRegion is for a link from an envelope, which has no signature to say
	// which region it is for.
	anyRegion bool
}

func newAccount(id, region string) account {
	partition := "aws"
	if strings.HasPrefix(region, "cn-") {
		partition = "aws-cn"
	} else if strings.HasPrefix(region, "us-gov-") {
		partition = "aws-us-gov"
	}
	prefix := func(service string) arnPrefix {
		return arnPrefix{written: "arn:" + partition + ":" + service + ":" + region + ":" + id + ":"}
	}
	return account{id, prefix("sqs"), prefix("sns")}
}

// enterRegion lets a call use ARNs in the region that it was signed for. As on
// AWS it gets them back in that region too, unless the operator has chosen one.
func (c *Call) enterRegion() {
	h := c.handler
	switch region := sigv4.Region(c.Request); {
	case region == h.region:
	case !regionPattern.MatchString(region):
		c.TopicARN.anyRegion = c.Request.Method == http.MethodGet
	default:
		written, also := newAccount(c.AccountID, region), h.account
		if h.regionChosen {
			written, also = also, written
		}
		c.account = written
		c.QueueARN.also, c.TopicARN.also = also.QueueARN.written, also.TopicARN.written
	}
}

// Of returns the ARN of a queue or topic.
func (p arnPrefix) Of(name string) string { return p.written + name }

// Name returns the name in an ARN, or an error that says what ours look like.
func (p arnPrefix) Name(parameter, arn string) (string, error) {
	if arn == "" {
		return "", Missing(parameter)
	}
	name, ours := strings.CutPrefix(arn, p.written)
	if !ours && p.also != "" {
		name, ours = strings.CutPrefix(arn, p.also)
	}
	if !ours && p.anyRegion {
		name, ours = p.NameInAnyRegion(arn)
	}
	if ours && name != "" {
		return name, nil
	}
	return "", BadValue(parameter, arn, "This broker's ARNs are "+p.Of("NAME."))
}

// NameInAnyRegion reads an ARN that was stored as text, perhaps by a caller in another region.
func (p arnPrefix) NameInAnyRegion(arn string) (name string, ours bool) {
	const partition, service, region, accountID, resource = 1, 2, 3, 4, 5
	parts, own := strings.SplitN(arn, ":", resource+1), strings.Split(p.written, ":")
	if len(parts) <= resource || parts[0] != "arn" || !strings.HasPrefix(parts[partition], "aws") ||
		parts[service] != own[service] || !regionPattern.MatchString(parts[region]) || parts[accountID] != own[accountID] {
		return "", false
	}
	return parts[resource], true
}

// Origin is what the URLs in an answer start with: the public URL, or else the
// scheme and host under which the caller reached the broker. Some clients connect
// to those URLs, and the address that we listen on might be out of their reach.
func (c *Call) Origin() string {
	if c.handler.public.Host != "" {
		return c.handler.public.String()
	}
	if c.Request.TLS != nil || c.Request.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + c.Request.Host
	}
	return "http://" + c.Request.Host
}

// SubscriptionARN returns the ARN of a queue's subscription to a topic.
func (a *account) SubscriptionARN(topic, queueName string) string {
	return a.TopicARN.Of(topic) + ":" + SubscriptionID(topic, queueName)
}
