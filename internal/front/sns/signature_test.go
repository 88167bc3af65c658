package sns

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/front/aws/awstest"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

func fetch(c *client, url string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	c.Front.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, url, nil))
	return answer
}

// verified checks an envelope by the steps in AWS's manual, and returns its texts.
func verified(c *client, envelope string) map[string]string {
	c.Helper()
	var members map[string]any
	if err := json.Unmarshal([]byte(envelope), &members); err != nil {
		c.Fatalf("%v in %s", err, envelope)
	}
	texts := map[string]string{}
	for name, value := range members {
		if text, isText := value.(string); isText {
			texts[name] = text
		}
	}
	names, signed := "Message MessageId Subject Timestamp TopicArn Type", ""
	if texts["Type"] != "Notification" {
		names = "Message MessageId SubscribeURL Timestamp Token TopicArn Type"
	}
	for name := range strings.FieldsSeq(names) {
		if text, found := texts[name]; found {
			signed += name + "\n" + text + "\n"
		}
	}
	block, rest := pem.Decode(fetch(c, texts["SigningCertURL"]).Body.Bytes())
	if block == nil || len(rest) > 0 {
		c.Fatalf("%s is not one block of PEM", texts["SigningCertURL"])
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err == nil {
		algorithm := map[string]x509.SignatureAlgorithm{"1": x509.SHA1WithRSA, "2": x509.SHA256WithRSA}[texts["SignatureVersion"]]
		signature, _ := base64.StdEncoding.DecodeString(texts["Signature"])
		err = certificate.CheckSignature(algorithm, []byte(signed), signature)
	}
	if err != nil {
		c.Fatalf("%v: %s", err, envelope)
	}
	return texts
}

func TestEveryCopyHasTheSignatureOfItsPublish(t *testing.T) {
	inBubble(t, func(c *client) {
		c.SNS("CreateTopic", "Name", "t").OK()
		for _, name := range []string{"a", "b"} {
			c.Create(name, nil)
			c.Subscribe("t", name)
		}
		c.Publish("t", "line\n\"é\"\uffff\u2028", "Subject", "s").OK()
		setTopic(c, signatureVersion, "2").OK()
		c.Publish("t", `{"default":""}`, "MessageStructure", "json").OK()
		a, b := c.On("a", "ReceiveMessage", object{"MaxNumberOfMessages": 2}), c.On("b", "ReceiveMessage", object{"MaxNumberOfMessages": 2})
		for path, version := range map[string]string{"Messages/0/Body": "1", "Messages/1/Body": "2"} {
			if x, y := verified(c, a.Get(path)), verified(c, b.Get(path)); x["SignatureVersion"] != version || x["Signature"] != y["Signature"] {
				t.Errorf("want the same signature of version %s in\n%v\n%v", version, x, y)
			}
		}
		if got := fetch(c, "/SimpleNotificationService-0.pem"); got.Code != http.StatusNotFound {
			t.Errorf("another certificate's name gets %d", got.Code)
		}
	})
}

func TestRawDeliveryNeedsNoKey(t *testing.T) {
	inBubble(t, func(c *client) {
		c.SNS("CreateTopic", append(awstest.Entries(signatureVersion, "2"), "Name", "t")...).OK()
		c.Create("q", nil)
		c.Subscribe("t", "q", rawDelivery, "true")
		c.Publish("t", "a").OK()
		c.Receive("q", "a")
		fetch(c, "/SimpleNotificationService-0.pem")
		if signer, err := c.Broker.ExistingSigner(); signer != nil || err != nil {
			t.Errorf("a key was made, or: %v", err)
		}
	})
}

func TestFormatOneHasNoKeyAndNoURLs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, err := store.Open("/data", store.Options{FS: vfs.NewMem(1).Process(), SegmentSize: 256 << 10})
		if err != nil {
			t.Fatal(err)
		}
		defer log.Close()
		state, err := broker.Recover(log)
		if err := cmp.Or(err, log.RaiseTerm()); err != nil {
			t.Fatal(err)
		}
		c := newClient(t, broker.New(state, log, broker.Options{}), aws.Options{})
		defer c.Broker.Close()
		c.SNS("CreateTopic", "Name", "t").OK()
		c.Create("q", object{"VisibilityTimeout": "0"})
		c.Subscribe("t", "q")
		c.Publish("t", "a").OK()
		c.SNS("Subscribe", "TopicArn", topicARN, "Protocol", "http", "Endpoint", hook).Fails(400, "InvalidParameter", "format 2")
		if body := c.On("q", "ReceiveMessage", nil).OK().Get("Messages/0/Body"); !strings.Contains(body, `"Message":"a"`) || strings.Contains(body, "Sign") {
			t.Errorf("the envelope is %s", body)
		}
		if err := cmp.Or(log.RaiseFormat(queue.Format), c.Broker.RaiseFormat(queue.Format)); err != nil {
			t.Fatal(err)
		}
		verified(c, c.On("q", "ReceiveMessage", nil).Get("Messages/0/Body"))
	})
}
