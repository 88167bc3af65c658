package sns

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// A URL gets nothing from a topic until its owner has shown a token that was posted
// to it. The notice that carries the token is a message in the subscription's queue,
// so it is pushed, and survives a crash, like any other.

const (
	tokenLifetime = 48 * time.Hour

	// noticeType names the System attribute that has a notice's Type. It is part of the format on disk.
	noticeType = "sns.Type"
)

var (
	errBadToken = invalid("Token")
	errPending  = invalid("SubscriptionArn Reason: Cannot unsubscribe a subscription that is pending confirmation")
)

// newToken starts with the id in the queue's name, by which ConfirmSubscription finds that.
func (e endpoint) newToken() string {
	var secret [32]byte
	_, _ = rand.Read(secret[:]) // it never fails
	return e.name[len(e.name)-queue.OwnedIDLength:] + hex.EncodeToString(secret[:])
}

func isToken(given, stored string) bool {
	return stored != "" && subtle.ConstantTimeCompare([]byte(given), []byte(stored)) == 1
}

// sendNotice replaces any that still waits. The token is put in as it is posted, so a peek does not show it.
func (e endpoint) sendNotice(kind, text string) {
	e.Settings.Notes[expiresNote] = strconv.FormatInt(time.Now().Add(tokenLifetime).Unix(), 10)
	e.Notice = &queue.Message{Body: []byte(text), Unique: noticeType, IfPending: queue.Replace}
	e.Notice.System = aws.WithSystem(aws.WithSystem(nil, noticeType, kind), aws.PublishedSignatureVersion, e.Topic.Notes[notePrefix+signatureVersion])
}

// askForConfirmation keeps a token that has been sent, since it may be on its way back.
func (e endpoint) askForConfirmation() {
	notes := e.Settings.Notes
	if notes[confirmTokenNote] == "" {
		notes[confirmTokenNote], notes[unsubscribeTokenNote] = e.newToken(), e.newToken()
	}
	e.sendNotice("SubscriptionConfirmation", "You have chosen to subscribe to the topic "+notes[topicARNNote]+
		".\nTo confirm the subscription, visit the SubscribeURL included in this message.")
}

// subscriptionARN is in the region that the subscriber used.
func subscriptionARN(name string, notes map[string]string) string {
	return notes[topicARNNote] + ":" + aws.SubscriptionID(notes[queue.OwnerNote], name)
}

type confirmInput struct {
	topicAddress
	Token, AuthenticateOnUnsubscribe string
}

// confirmSubscription needs no right: the token is the proof.
func (c call) confirmSubscription(in *confirmInput) (out subscriptionAddress, err error) {
	topic, ours := c.TopicARN.NameInAnyRegion(in.TopicArn)
	authenticated, _ := aws.ParseBool(in.AuthenticateOnUnsubscribe)
	switch {
	case !ours:
		return out, invalid("Topic")
	case len(in.Token) < queue.OwnedIDLength:
		return out, errBadToken
	case authenticated && !c.Signed():
		return out, aws.AccessDenied.With("AuthenticateOnUnsubscribe needs a signed request.")
	}
	name := queue.OwnedName(topic, in.Token[:queue.OwnedIDLength])
	// Anyone may call this, so a wrong token neither holds up other changes nor tells what exists.
	if s, _ := c.broker.Settings(queue.Queue, name); !isToken(in.Token, s.Notes[confirmTokenNote]) || s.Notes[queue.OwnerNote] != topic {
		return out, errBadToken
	}
	err = c.changeEndpoint(topic, name, func(e endpoint) error {
		notes := e.Settings.Notes
		if !isToken(in.Token, notes[confirmTokenNote]) || tokenExpired(notes) {
			return errBadToken
		}
		e.setFlag(authenticatedNote, authenticated || notes[authenticatedNote] != "")
		e.setFlag(cancelledNote, false)
		e.subscribe()
		out.SubscriptionArn = subscriptionARN(name, notes)
		return nil
	})
	return out, aws.IfNotFound(subscriptionFault(err), errBadToken)
}

// unsubscribeByLink serves an UnsubscribeURL. An ARN is no secret here, so where
// the broker has keys the link's token has to come with it. handled is false for a
// call that is no such link's.
func (c call) unsubscribeByLink(in *unsubscribeInput) (handled bool, err error) {
	topic, id, err := c.splitSubscriptionARN(in.SubscriptionArn)
	hasNoKeys := c.Key.May(auth.Admin, topic) // otherwise an unsigned call has no rights
	if err != nil || len(in.Token) < queue.OwnedIDLength && !hasNoKeys {
		return false, nil //nolint:nilerr // the ordinary call refuses it
	}
	info, err := c.broker.Info(queue.Topic, topic)
	i := slices.IndexFunc(info.Owned, func(q queue.OwnedQueue) bool { return aws.SubscriptionID(topic, q.Name) == id })
	if i < 0 || !hasNoKeys && !isToken(in.Token, info.Owned[i].Notes[unsubscribeTokenNote]) {
		err = aws.IfNotFound(err, nil)
		return err != nil, err
	}
	err = c.changeEndpoint(topic, info.Owned[i].Name, func(e endpoint) error {
		notes := e.Settings.Notes
		switch {
		case e.stage() == pending:
			return errPending
		case e.stage() != confirmed || notes[unsubscribeTokenNote] != info.Owned[i].Notes[unsubscribeTokenNote]:
			return nil // it has ended already
		case notes[authenticatedNote] != "":
			return aws.AccessDenied.With("This subscription was confirmed with AuthenticateOnUnsubscribe, so ending it needs a signed request.")
		}
		e.Subscription, notes[confirmTokenNote] = nil, e.newToken()
		e.setFlag(cancelledNote, true)
		e.sendNotice("UnsubscribeConfirmation", "You have chosen to deactivate subscription "+subscriptionARN(e.name, notes)+
			".\nTo cancel this operation and restore the subscription, visit the SubscribeURL included in this message.")
		return nil
	})
	return true, aws.IfNotFound(err, nil)
}
