package aws

import (
	"crypto"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// An Envelope is the JSON in which SNS delivers a message, unless delivery is
// raw. It is made at each delivery, so that a fan-out stores the body once.
type Envelope struct {
	Type              string
	MessageID         string `json:"MessageId"`
	SequenceNumber    string `json:",omitempty"`
	Token             string `json:",omitempty"`
	TopicArn          string
	Subject           string `json:",omitempty"`
	Message           string
	SubscribeURL      string `json:",omitempty"`
	Timestamp         string
	SignatureVersion  string                       `json:",omitempty"`
	Signature         string                       `json:",omitempty"`
	SigningCertURL    string                       `json:",omitempty"`
	UnsubscribeURL    string                       `json:",omitempty"`
	MessageAttributes map[string]envelopeAttribute `json:",omitempty"`
}

type envelopeAttribute struct{ Type, Value string }

// EncodingAttribute marks a body from another front that is not text, and so comes as base64.
const EncodingAttribute = "vowq.encoding"

// SystemValue returns one of a message's System attributes, or an empty text.
func SystemValue(d *queue.Delivery, name string) string {
	if i := slices.IndexFunc(d.System, func(a queue.Attribute) bool { return a.Name == name }); i >= 0 {
		return string(d.System[i].Value)
	}
	return ""
}

// NewEnvelope returns a Notification that still lacks its links and signature.
func NewEnvelope(d *queue.Delivery, topicARN string) *Envelope {
	e := &Envelope{
		Type: "Notification", MessageID: MessageID(d.ID, 0), TopicArn: topicARN,
		Subject: SystemValue(d, PublishedSubject), Message: string(d.Body),
		Timestamp:        d.SentAt.UTC().Format("2006-01-02T15:04:05.000Z"),
		SignatureVersion: SystemValue(d, PublishedSignatureVersion), MessageAttributes: map[string]envelopeAttribute{},
	}
	for _, a := range d.Attributes {
		shown := envelopeAttribute{a.Type, string(a.Value)}
		if shown.Type == "" {
			shown.Type = StringType
		}
		if !utf8.Valid(a.Value) && BaseType(shown.Type) != BinaryType {
			shown.Type = BinaryType + "." + shown.Type
		}
		if BaseType(shown.Type) == BinaryType {
			shown.Value = base64.StdEncoding.EncodeToString(a.Value)
		}
		e.MessageAttributes[a.Name] = shown
	}
	if !utf8.Valid(d.Body) {
		e.Message = base64.StdEncoding.EncodeToString(d.Body)
		e.MessageAttributes[EncodingAttribute] = envelopeAttribute{StringType, "base64"}
	}
	return e
}

// A certificate's name has the form that AWS's has, since validators check it.
const certificatePrefix, certificateSuffix = "/SimpleNotificationService-", ".pem"

// CertificateAt returns the fingerprint of the certificate that a path asks for, if it asks for one.
func CertificateAt(path string) (fingerprint string, asks bool) {
	name, hasPrefix := strings.CutPrefix(path, certificatePrefix)
	fingerprint, hasSuffix := strings.CutSuffix(name, certificateSuffix)
	return fingerprint, hasPrefix && hasSuffix
}

// nonCharacters escapes the two characters that JSON allows and an SQS body does not.
var nonCharacters = strings.NewReplacer("\ufffe", `\ufffe`, "\uffff", `\uffff`)

// Seal signs and encodes the envelope. Its certificate is to be had under origin.
// A cluster that is still in format 1 can share no key, so it leaves it unsigned.
func (e *Envelope) Seal(b *broker.Broker, origin string) ([]byte, error) {
	if err := e.sign(b, origin); errors.Is(err, queue.ErrOldFormat) {
		e.SignatureVersion = ""
	} else if err != nil {
		return nil, err
	}
	return []byte(nonCharacters.Replace(JSONText(e))), nil
}

func (e *Envelope) sign(b *broker.Broker, origin string) error {
	signer, err := b.Signer()
	if err != nil {
		return err
	}
	hash := crypto.SHA256
	if e.SignatureVersion != "2" {
		hash, e.SignatureVersion = crypto.SHA1, "1"
	}
	signature, err := signer.Sign(hash, e.signedText())
	e.Signature = base64.StdEncoding.EncodeToString(signature)
	e.SigningCertURL = origin + certificatePrefix + signer.Fingerprint + certificateSuffix
	return err
}

// signedText has nothing that differs between the copies of one notification.
func (e *Envelope) signedText() (text []byte) {
	for _, field := range [...]struct{ name, value string }{
		{"Message", e.Message}, {"MessageId", e.MessageID}, {"Subject", e.Subject}, {"SubscribeURL", e.SubscribeURL},
		{"Timestamp", e.Timestamp}, {"Token", e.Token}, {"TopicArn", e.TopicArn}, {"Type", e.Type},
	} {
		if field.value != "" || field.name == "Message" {
			text = append(append(append(append(text, field.name...), '\n'), field.value...), '\n')
		}
	}
	return text
}
