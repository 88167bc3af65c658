package sns

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/settings"
)

// The subscription of a URL is a queue that its topic owns, and that pushes to the
// URL. The queue's Notes have the subscription's attributes, under notePrefix, and
// these. They are part of the format on disk.
const (
	topicARNNote = "endpoint.topic_arn" // as the subscriber wrote it
	originNote   = "endpoint.origin"    // under which the subscriber reached the broker
	rawNote      = "endpoint.raw"
	throttleNote = "endpoint.throttle" // the rate that a delivery policy last gave the queue

	confirmTokenNote     = "endpoint.confirm_token"
	expiresNote          = "endpoint.expires" // of that token, in Unix seconds
	unsubscribeTokenNote = "endpoint.unsubscribe_token"
	authenticatedNote    = "endpoint.authenticated" // ending it takes a signed call
	cancelledNote        = "endpoint.cancelled"
)

// answerTimeout is AWS's.
const answerTimeout = 15 * time.Second

// remembered is the queue's history, in which a message that was discarded can be found.
const remembered = 24 * time.Hour

// A stage is how far the subscription of a URL has come.
type stage int

const (
	absent    stage = iota // it never was, or its token expired while it was pending or cancelled
	pending                // until the URL's owner confirms it
	confirmed              // the only stage in which the queue subscribes to the topic
	cancelled              // by its UnsubscribeURL, which its token can undo
)

func (s stage) isShown() bool { return s == pending || s == confirmed }

func stageOf(subscribed bool, notes map[string]string) stage {
	switch {
	case subscribed:
		return confirmed
	case tokenExpired(notes):
		return absent
	case notes[cancelledNote] != "":
		return cancelled
	}
	return pending
}

func tokenExpired(notes map[string]string) bool {
	expires, _ := strconv.ParseInt(notes[expiresNote], 10, 64) // zero if there is no token
	return time.Now().Unix() >= expires
}

// storedSubscription reads the attributes from the notes of a URL's queue.
func storedSubscription(name string, notes map[string]string) queue.Subscription {
	sub := queue.Subscription{Queue: name, Wrapped: notes[rawNote] == "", Notes: maps.Clone(notes)}
	maps.DeleteFunc(sub.Notes, func(note, _ string) bool { return !strings.HasPrefix(note, notePrefix) })
	return sub
}

// An endpoint is the subscription of a URL while it is being changed.
type endpoint struct {
	*broker.Endpoint
	topic, name string
}

func (c call) changeEndpoint(topic, name string, edit func(endpoint) error) error {
	return c.broker.ChangeEndpoint(topic, name, func(e *broker.Endpoint) error { return edit(endpoint{e, topic, name}) })
}

func (e endpoint) stage() stage { return stageOf(e.Subscription != nil, e.Settings.Notes) }

// subscribe lets the topic's messages in, by the attributes that are stored.
func (e endpoint) subscribe() { e.Subscription = new(storedSubscription(e.name, e.Settings.Notes)) }

func (e endpoint) setFlag(note string, on bool) {
	if e.Settings.Notes[note] = "true"; !on {
		delete(e.Settings.Notes, note)
	}
}

func (c call) setEndpointAttributes(e endpoint, given map[string]string) error {
	sub, err := c.withAttributes(storedSubscription(e.name, e.Settings.Notes), given)
	if err != nil {
		return err
	}
	if text, found := given[redrivePolicy]; found {
		e.Settings.DeadLetter, _ = c.deadLetterOf(text) // withAttributes has checked it
		if err := c.Key.Check(auth.Send, e.Settings.DeadLetter); err != nil && text != "" {
			return err
		}
	}
	maps.DeleteFunc(e.Settings.Notes, func(note, _ string) bool { return strings.HasPrefix(note, notePrefix) })
	maps.Copy(e.Settings.Notes, sub.Notes)
	e.setFlag(rawNote, !sub.Wrapped)
	if applyThrottle(e.Endpoint); e.Subscription != nil {
		e.subscribe()
	}
	return nil
}

// changedThrottle returns the rate that the delivery policies ask for, and whether
// that has changed. Until it does, a rate that an operator gave the queue stays.
func changedThrottle(topicNotes, notes map[string]string) (rate int, changed bool) {
	applied, _ := strconv.Atoi(notes[throttleNote]) // zero if there was none
	rate = effectivePolicy(topicNotes, notes).Throttle.rate()
	return rate, rate != applied
}

func applyThrottle(e *broker.Endpoint) {
	if rate, changed := changedThrottle(e.Topic.Notes, e.Settings.Notes); changed {
		e.Settings.Rate, e.Settings.Notes[throttleNote] = float64(rate), strconv.Itoa(rate)
	}
}

// checkMayPush asks of a topic what a push_url asks of its queue. Admin covers receive.
func (c call) checkMayPush(topic string) error { return c.Key.Check(auth.Admin, topic) }

func (c call) subscribeURL(topic string, in *subscribeInput) (arn string, err error) {
	if err := c.checkMayPush(topic); err != nil {
		return "", err
	}
	name, err := queueOfURL(topic, in.Protocol, in.Endpoint)
	if err != nil {
		return "", err
	}
	var isPending bool
	err = c.changeEndpoint(topic, name, func(e endpoint) (err error) {
		switch {
		case e.Topic.FIFO:
			return invalid("Invalid protocol type: " + in.Protocol + ". A FIFO topic delivers to queues only.")
		case e.stage().isShown():
			err = c.compareSubscriptions(storedSubscription(name, e.Settings.Notes), in.Attributes)
		default:
			e.Exists, e.Settings = true, queue.DefaultSettings().Editable()
			e.Settings.PushTimeout, e.Settings.History = answerTimeout, remembered
			err = c.setEndpointAttributes(e, in.Attributes)
		}
		e.Settings.PushURL = in.Endpoint // its password may be new
		if isPending = e.Subscription == nil; isPending {
			e.Settings.Notes[topicARNNote], e.Settings.Notes[originNote] = in.TopicArn, c.Origin()
			e.askForConfirmation()
		}
		return err
	})
	if wanted, _ := aws.ParseBool(in.ReturnSubscriptionArn); isPending && !wanted {
		return "pending confirmation", err
	}
	return c.SubscriptionARN(topic, name), err
}

// queueOfURL checks a URL and names its queue. No error quotes the URL. The name
// leaves the password out, so that it is no help in guessing that.
func queueOfURL(topic, protocol, text string) (string, error) {
	if !strings.HasPrefix(text, protocol+"://") {
		return "", invalid("Endpoint must match the specified protocol")
	}
	if err := settings.CheckURL(text); err != nil {
		return "", badParameter("Endpoint", "it becomes a queue's push_url, and "+err.Error())
	}
	u, _ := url.Parse(text) // CheckURL has parsed it
	if password, _ := u.User.Password(); password == hiddenPassword || !aws.IsText(text) {
		return "", badParameter("Endpoint", "it has "+hiddenPassword+" in place of its password, or a character that XML does not allow")
	}
	sum := sha256.Sum256([]byte(topic + " " + showURL(text, true)))
	return queue.OwnedName(topic, hex.EncodeToString(sum[:])[:queue.OwnedIDLength]), nil
}

func protocolOf(pushURL string) string {
	scheme, _, _ := strings.Cut(pushURL, ":")
	return strings.ToLower(scheme)
}

const hiddenPassword = "****"

// showURL hides only the password from an admin, as AWS does, since tools compare
// the rest with what they set. Others get as little as they do of a push_url.
func showURL(text string, toAdmin bool) string {
	u, err := url.Parse(text)
	if err != nil || !toAdmin {
		return settings.ShowURL(text)
	}
	if _, has := u.User.Password(); !has {
		return text
	}
	// Cutting the text keeps the rest as it was written. The authority ends at a slash or a query.
	scheme, rest, _ := strings.Cut(text, "://")
	authority := rest[:strings.IndexAny(rest+"/", "/?")]
	return scheme + "://" + rest[:strings.IndexByte(rest, ':')+1] + hiddenPassword + rest[strings.LastIndexByte(authority, '@'):]
}
