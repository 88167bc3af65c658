package sqs

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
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

// as returns a client whose key has these grants, given as "right pattern".
func (c *client) as(grants ...string) *client {
	key := auth.Key{ID: "id", Secret: "secret"}
	for _, grant := range grants {
		right, pattern, _ := strings.Cut(grant, " ")
		key.Grants = append(key.Grants, auth.Grant{Right: auth.Right(right), Pattern: pattern})
	}
	guard, err := auth.NewGuard([]auth.Key{key})
	if err != nil {
		c.Fatal(err)
	}
	keyed := newClient(c.T, c.broker, Options{Guard: guard})
	keyed.sign = signer("id", "secret")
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
	if action != "ListQueues" && action != "ListTopics" && action != "ListSubscriptions" {
		t.Fatalf("%s has no right in this test", action)
	}
	return ""
}

func TestEveryActionNeedsItsRight(t *testing.T) {
	for _, s := range []*service{sqsService, snsService} {
		for action := range s.actions {
			t.Run(s.name+"/"+action, func(t *testing.T) { inBubble(t, func(c *client) { walkAction(c, s, action) }) })
		}
	}
}

func walkAction(c *client, s *service, action string) {
	c.create("q", nil)
	c.sns("CreateTopic", "Name", "t").ok()
	subscription := c.subscribe("t", "q")
	handle := (&call{Front: New(c.broker, Options{})}).handleOf("q", queue.Redrive{})
	try := func(c *client) reply {
		if s == snsService {
			return c.sns(action, "Name", "t", "TopicArn", topicPrefix+"t", "ResourceArn", topicPrefix+"t",
				"SubscriptionArn", subscription, "Protocol", "sqs", "Endpoint", queuePrefix+"q")
		}
		return c.on("q", action, object{"QueueName": "q", "SourceArn": queuePrefix + "q", "TaskHandle": handle})
	}
	stranger := c.as("admin *")
	for code, sign := range map[string]func(*http.Request, string, string){
		"MissingAuthenticationToken": nil, "InvalidClientTokenId": signer("other", "secret"), "SignatureDoesNotMatch": signer("id", "guess"),
	} {
		stranger.sign = sign
		try(stranger).fails(403, code, "")
	}
	needed := rightFor(c.T, action)
	for _, grant := range []string{"admin other", "send *", "receive *", "admin *"} {
		held, pattern, _ := strings.Cut(grant, " ")
		allowed := needed == "" || pattern == "*" && (held == "admin" || needed == auth.See || auth.Right(held) == needed)
		got := try(c.as(grant))
		if denied := got.errorCode() == "AccessDenied" || got.errorCode() == "AuthorizationError"; denied == allowed || denied != (got.Code == 403) {
			c.Errorf("with %q: %d %s", grant, got.Code, got.Body)
		}
		if needed == "" && (pattern == "*") != strings.Contains(got.Body.String(), "000000000000") {
			c.Errorf("with %q it lists %s", grant, got.Body)
		}
	}
}

func TestSettingsReachOnlyWhatTheKeyMay(t *testing.T) {
	inBubble(t, func(c *client) {
		c.create("dead", nil)
		c.create("secret", object{"RedrivePolicy": redriveTo("dead", 1)})
		c.sns("CreateTopic", "Name", "t").ok()
		hidden := c.subscribe("t", "secret")
		own := c.as("admin q", "admin dead", "send t")
		own.create("q", nil)
		own.set("q", "RedrivePolicy", redriveTo("secret", 1)).fails(403, "AccessDenied", "secret")
		own.set("q", "RedrivePolicy", redriveTo("absent", 1)).fails(403, "AccessDenied", "absent")
		own.call("CreateQueue", object{"QueueName": "q", "Attributes": object{"RedrivePolicy": redriveTo("secret", 1)}}).fails(403, "AccessDenied", "")
		own.on("dead", "ListDeadLetterSourceQueues", nil).is("queueUrls", "")
		move := func(to string) reply {
			return own.call("StartMessageMoveTask", object{"SourceArn": queuePrefix + "dead", "DestinationArn": to})
		}
		move("").fails(403, "AccessDenied", "all names")
		move(queuePrefix+"secret").fails(403, "AccessDenied", "secret")
		move(queuePrefix + "q").ok()
		own.trySubscribe("t", "q").fails(403, "AuthorizationError", "receive")
		own.sns("ListSubscriptionsByTopic", "TopicArn", topicPrefix+"t").is("Subscriptions", "")
		own.sns("GetSubscriptionAttributes", "SubscriptionArn", hidden).fails(403, "AuthorizationError", "")
		own.post("sns", "/", form("ListQueues")).fails(403, "SignatureDoesNotMatch", "correct service")

		own.send("q", "a")
		c.receive("q", "a").is("Messages/0/Attributes/SenderId", "id")
		c.sign = signer("any", "thing")
		c.send("q", "without keys any signature passes")
	})
}
