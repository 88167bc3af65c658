package aws_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/aws/awstest"
)

func signer(id, secret string) func(r *http.Request, service, body string) {
	return func(r *http.Request, service, body string) {
		stamp := time.Now().UTC().Format("20060102T150405Z")
		scope := stamp[:8] + "/us-east-1/" + service + "/aws4_request"
		const signed = "host;x-amz-target"
		canonical := fmt.Sprintf("POST\n/\n\nhost:%s\nx-amz-target:%s\n\n%s\n%x", r.Host, r.Header.Get("X-Amz-Target"), signed, sha256.Sum256([]byte(body)))
		key := []byte("AWS4" + secret)
		for _, part := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", stamp, scope, sha256.Sum256([]byte(canonical)))) {
			mac := hmac.New(sha256.New, key)
			mac.Write([]byte(part))
			key = mac.Sum(nil)
		}
		r.Header.Set("X-Amz-Date", stamp)
		r.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%x", id, scope, signed, key))
	}
}

// withGrants returns a client whose key has these grants, given as "right pattern".
func withGrants(c *client, grants ...string) *client {
	key := auth.Key{ID: "id", Secret: "secret"}
	for _, grant := range grants {
		right, pattern, _ := strings.Cut(grant, " ")
		key.Grants = append(key.Grants, auth.Grant{Right: auth.Right(right), Pattern: pattern})
	}
	guard, err := auth.NewGuard([]auth.Key{key})
	if err != nil {
		c.Fatal(err)
	}
	keyed := newClient(c.T, c.Broker, aws.Options{Guard: guard})
	keyed.Sign = signer("id", "secret")
	return keyed
}

// rights lists for each action, by the start of its name, what it takes on the
// queue "q" or the topic "t". A listing takes nothing.
var rights = map[string]auth.Right{
	"Send": auth.Send, "Publish": auth.Send,
	"Receive": auth.Receive, "DeleteMessage": auth.Receive, "ChangeMessage": auth.Receive,
	"Get": auth.See, "ListQueueTags": auth.See, "ListDeadLetter": auth.See, "ListMessageMove": auth.See,
	"ListTagsFor": auth.See, "ListSubscriptionsByTopic": auth.See,
	"Create": auth.Admin, "DeleteQueue": auth.Admin, "DeleteTopic": auth.Admin, "Purge": auth.Admin, "Set": auth.Admin,
	"Tag": auth.Admin, "Untag": auth.Admin, "AddPermission": auth.Admin, "RemovePermission": auth.Admin,
	"Start": auth.Admin, "Cancel": auth.Admin, "Subscribe": auth.Admin, "Unsubscribe": auth.Admin,
}

func rightFor(t *testing.T, action string) auth.Right {
	for prefix, right := range rights {
		if strings.HasPrefix(action, prefix) {
			return right
		}
	}
	if action != "ConfirmSubscription" && action != "ListQueues" && action != "ListTopics" && action != "ListSubscriptions" {
		t.Fatalf("%s has no right in this test", action)
	}
	return ""
}

func TestEveryActionNeedsItsRight(t *testing.T) {
	for s, names := range actions {
		for _, action := range names {
			t.Run(s+"/"+action, func(t *testing.T) { inBubble(t, func(c *client) { walkAction(c, s, action) }) })
		}
	}
}

func walkAction(c *client, service, action string) {
	c.Create("q", nil)
	c.SNS("CreateTopic", "Name", "t").OK()
	subscription := c.Subscribe("t", "q")
	handle := base64.StdEncoding.EncodeToString([]byte(aws.JSONText(object{"taskId": "x", "sourceArn": awstest.QueuePrefix + "q"})))
	try := func(c *client) reply {
		if service == "sns" {
			return c.SNS(action, "Name", "t", "TopicArn", awstest.TopicPrefix+"t", "ResourceArn", awstest.TopicPrefix+"t",
				"SubscriptionArn", subscription, "Protocol", "sqs", "Endpoint", awstest.QueuePrefix+"q")
		}
		return c.On("q", action, object{"QueueName": "q", "SourceArn": awstest.QueuePrefix + "q", "TaskHandle": handle})
	}
	stranger := withGrants(c, "admin *")
	for code, sign := range map[string]func(*http.Request, string, string){
		"MissingAuthenticationToken": nil, "InvalidClientTokenId": signer("other", "secret"), "SignatureDoesNotMatch": signer("id", "guess"),
	} {
		stranger.Sign = sign
		switch got := try(stranger); {
		case sign == nil && action == "ConfirmSubscription": // links call these two, with a token
			got.Fails(400, "InvalidParameter", "Token")
		case sign == nil && action == "Unsubscribe":
			got.Fails(403, "AuthorizationError", "")
		default:
			got.Fails(403, code, "")
		}
	}
	needed := rightFor(c.T, action)
	for _, grant := range []string{"admin other", "send *", "receive *", "admin *"} {
		held, pattern, _ := strings.Cut(grant, " ")
		allowed := needed == "" || pattern == "*" && (held == "admin" || needed == auth.See || auth.Right(held) == needed)
		got := try(withGrants(c, grant))
		if denied := got.ErrorCode() == "AccessDenied" || got.ErrorCode() == "AuthorizationError"; denied == allowed || denied != (got.Code == 403) {
			c.Errorf("with %q: %d %s", grant, got.Code, got.Body)
		}
		if needed == "" && strings.HasPrefix(action, "List") && (pattern == "*") != strings.Contains(got.Body.String(), "000000000000") {
			c.Errorf("with %q it lists %s", grant, got.Body)
		}
	}
}

func TestSettingsReachOnlyWhatTheKeyMay(t *testing.T) {
	inBubble(t, func(c *client) {
		c.Create("dead", nil)
		c.Create("secret", object{"RedrivePolicy": awstest.RedriveTo("dead", 1)})
		c.SNS("CreateTopic", "Name", "t").OK()
		hidden := c.Subscribe("t", "secret")
		own := withGrants(c, "admin q", "admin dead", "send t")
		own.Create("q", nil)
		own.Set("q", "RedrivePolicy", awstest.RedriveTo("secret", 1)).Fails(403, "AccessDenied", "secret")
		own.Set("q", "RedrivePolicy", awstest.RedriveTo("absent", 1)).Fails(403, "AccessDenied", "absent")
		own.Call("CreateQueue", object{"QueueName": "q", "Attributes": object{"RedrivePolicy": awstest.RedriveTo("secret", 1)}}).Fails(403, "AccessDenied", "")
		own.On("dead", "ListDeadLetterSourceQueues", nil).Is("queueUrls", "")
		move := func(to string) reply {
			return own.Call("StartMessageMoveTask", object{"SourceArn": awstest.QueuePrefix + "dead", "DestinationArn": to})
		}
		move("").Fails(403, "AccessDenied", "all names")
		move(awstest.QueuePrefix+"secret").Fails(403, "AccessDenied", "secret")
		move(awstest.QueuePrefix + "q").OK()
		own.TrySubscribe("t", "q").Fails(403, "AuthorizationError", "receive")
		own.SNS("ListSubscriptionsByTopic", "TopicArn", awstest.TopicPrefix+"t").Is("Subscriptions", "")
		own.SNS("GetSubscriptionAttributes", "SubscriptionArn", hidden).Fails(403, "AuthorizationError", "")
		own.Post("sns", "/", awstest.Form("ListQueues")).Fails(403, "SignatureDoesNotMatch", "correct service")

		own.Send("q", "a")
		c.Receive("q", "a").Is("Messages/0/Attributes/SenderId", "id")
		c.Sign = signer("any", "thing")
		c.Send("q", "without keys any signature passes")
	})
}
