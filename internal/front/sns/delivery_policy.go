package sns

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"mime"
	"slices"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

const (
	deliveryPolicyAttribute = "DeliveryPolicy"
	defaultContentType      = "text/plain; charset=UTF-8"

	maxRetries      = 100
	maxRetrySeconds = 3600 // of one pause, and of all together
)

// A deliveryPolicy says how a subscription's messages go to its URL. A part that
// is nil comes from the topic's policy, or else has its default.
type deliveryPolicy struct {
	Retry      *retryPolicy    `json:"healthyRetryPolicy"`
	Sickly     *retryPolicy    `json:"sicklyRetryPolicy"` // AWS takes it and ignores it, like Guaranteed
	Throttle   *throttlePolicy `json:"throttlePolicy"`
	Request    *requestPolicy  `json:"requestPolicy"`
	Guaranteed bool            `json:"guaranteed"`
}

type topicDeliveryPolicy struct {
	HTTP struct {
		Retry       *retryPolicy    `json:"defaultHealthyRetryPolicy,omitempty"`
		Sickly      *retryPolicy    `json:"defaultSicklyRetryPolicy,omitempty"`
		NoOverrides bool            `json:"disableSubscriptionOverrides"`
		Throttle    *throttlePolicy `json:"defaultThrottlePolicy,omitempty"`
		Request     *requestPolicy  `json:"defaultRequestPolicy,omitempty"`
	} `json:"http"`
}

type throttlePolicy struct {
	PerSecond *int `json:"maxReceivesPerSecond"`
}

type requestPolicy struct {
	ContentType string `json:"headerContentType"`
}

// A retryPolicy has four phases: retries at once, after the shortest pause, after
// pauses that grow, and after the longest pause. Pauses are in seconds.
type retryPolicy struct {
	Shortest   int    `json:"minDelayTarget"`
	Longest    int    `json:"maxDelayTarget"`
	Retries    int    `json:"numRetries"`
	AtLongest  int    `json:"numMaxDelayRetries"`
	AtOnce     int    `json:"numNoDelayRetries"`
	AtShortest int    `json:"numMinDelayRetries"`
	Growth     string `json:"backoffFunction"`
}

var defaultRetryPolicy = retryPolicy{Shortest: 20, Longest: 20, Retries: 3, Growth: "linear"}

// UnmarshalJSON gives the members that are left out their defaults.
func (p *retryPolicy) UnmarshalJSON(text []byte) error {
	type plain retryPolicy
	*p = defaultRetryPolicy
	err := decodeStrictly(string(text), (*plain)(p))
	p.Growth = strings.ToLower(p.Growth)
	return err
}

func decodeStrictly(text string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// growths give the pause at a step of the third phase, which has the steps 0 to
// last. AWS's manual gives only their ends and names, so the curves are ours.
var growths = map[string]func(low, high, step, last float64) float64{
	"linear":     func(low, high, step, last float64) float64 { return low + (high-low)*step/last },
	"arithmetic": func(low, high, step, last float64) float64 { return low + (high-low)*step*(step+1)/(last*(last+1)) },
	"geometric":  func(low, high, step, last float64) float64 { return low * math.Pow(high/low, step/last) },
	"exponential": func(low, high, step, last float64) float64 {
		return low + (high-low)*(math.Exp2(step)-1)/(math.Exp2(last)-1)
	},
}

// pause returns the wait before a retry. The first is number 1.
func (p *retryPolicy) pause(retry int) time.Duration {
	step, last := retry-1-p.AtOnce-p.AtShortest, p.Retries-1-p.AtOnce-p.AtShortest-p.AtLongest
	seconds := float64(p.Shortest)
	switch {
	case retry <= p.AtOnce:
		return 0
	case step > last:
		seconds = float64(p.Longest)
	case step > 0:
		seconds = growths[p.Growth](seconds, float64(p.Longest), float64(step), float64(last))
	}
	return time.Duration(math.Round(seconds*1000)) * time.Millisecond
}

func (p *retryPolicy) check(path string) error {
	if p == nil {
		return nil
	}
	err := cmp.Or(
		checkRange(path+".numRetries", p.Retries, 0, maxRetries),
		checkRange(path+".minDelayTarget", p.Shortest, 1, maxRetrySeconds),
		checkRange(path+".maxDelayTarget", p.Longest, p.Shortest, maxRetrySeconds),
		checkRange(path+".numNoDelayRetries", p.AtOnce, 0, p.Retries),
		checkRange(path+".numMinDelayRetries", p.AtShortest, 0, p.Retries-p.AtOnce),
		checkRange(path+".numMaxDelayRetries", p.AtLongest, 0, p.Retries-p.AtOnce-p.AtShortest),
	)
	if err != nil {
		return err
	}
	if growths[p.Growth] == nil {
		return fmt.Errorf("%s.backoffFunction: the value [%.80s] is not a valid backoff function", path, p.Growth)
	}
	var total time.Duration
	for retry := range p.Retries {
		total += p.pause(retry + 1)
	}
	if total > maxRetrySeconds*time.Second {
		return fmt.Errorf("%s: Total policy retry time cannot be greater than %d seconds", path, maxRetrySeconds)
	}
	return nil
}

func checkRange(path string, n, low, high int) error {
	switch {
	case n < low:
		return fmt.Errorf("%s must be greater than or equal to %d", path, low)
	case n > high:
		return fmt.Errorf("%s must be less than or equal to %d", path, high)
	}
	return nil
}

func (p *throttlePolicy) check(path string) error {
	if p == nil || p.PerSecond == nil {
		return nil
	}
	return checkRange(path+".maxReceivesPerSecond", *p.PerSecond, 1, math.MaxInt32)
}

// rate is the queue's setting of that name.
func (p *throttlePolicy) rate() int {
	if p == nil {
		return 0
	}
	return min(aws.ValueOr(p.PerSecond, 0), queue.MaxRate)
}

var (
	envelopeContentTypes = []string{"application/json", "text/plain"}
	rawContentTypes      = append([]string{
		"text/css", "text/csv", "text/html", "text/xml", "application/atom+xml", "application/octet-stream",
		"application/soap+xml", "application/x-www-form-urlencoded", "application/xhtml+xml", "application/xml",
	}, envelopeContentTypes...)
)

func (p *requestPolicy) check(path string, raw bool) error {
	if p == nil || p.ContentType == "" {
		return nil
	}
	allowed, when := envelopeContentTypes, "without RawMessageDelivery, "
	if raw {
		allowed, when = rawContentTypes, ""
	}
	// It becomes a header, and the parser lets line breaks through.
	printable := !strings.ContainsFunc(p.ContentType, func(r rune) bool { return r < ' ' || r > '~' })
	if name, _, err := mime.ParseMediaType(p.ContentType); err != nil || !printable || !slices.Contains(allowed, name) {
		return fmt.Errorf("%s: %sthe Content-Type can only be one of %s", path, when, strings.Join(allowed, ", "))
	}
	return nil
}

var errNotJSON = errors.New("failed to parse JSON: the value is not an object")

func decodePolicy(text string, into any) error {
	if text == "" {
		return nil
	}
	if _, isObject := aws.ParsePolicy(text); !isObject {
		return errNotJSON
	}
	return decodeStrictly(text, into)
}

// parseDeliveryPolicy returns no policy along with an error. So a stored one that
// an earlier release did not check counts as none.
func parseDeliveryPolicy(text string, raw bool) (p deliveryPolicy, err error) {
	if err = decodePolicy(text, &p); err == nil {
		err = cmp.Or(p.Retry.check("healthyRetryPolicy"), p.Throttle.check("throttlePolicy"), p.Request.check("requestPolicy", raw))
	}
	if err != nil {
		return deliveryPolicy{}, attributeError{deliveryPolicyAttribute, err.Error()}
	}
	return p, nil
}

// parseTopicDeliveryPolicy is parseDeliveryPolicy for a topic.
func parseTopicDeliveryPolicy(text string) (p topicDeliveryPolicy, err error) {
	if err = decodePolicy(text, &p); err == nil {
		err = cmp.Or(p.HTTP.Retry.check("http.defaultHealthyRetryPolicy"), p.HTTP.Throttle.check("http.defaultThrottlePolicy"),
			p.HTTP.Request.check("http.defaultRequestPolicy", false))
	}
	if err != nil {
		return topicDeliveryPolicy{}, attributeError{deliveryPolicyAttribute, err.Error()}
	}
	return p, nil
}

// effectiveTopicPolicy takes a topic's notes. Its retry and request policies are not nil.
func effectiveTopicPolicy(topic map[string]string) topicDeliveryPolicy {
	p, _ := parseTopicDeliveryPolicy(topic[notePrefix+deliveryPolicyAttribute])
	p.HTTP.Retry, p.HTTP.Request = cmp.Or(p.HTTP.Retry, &defaultRetryPolicy), p.HTTP.Request.or(&requestPolicy{defaultContentType})
	return p
}

func (p *requestPolicy) or(other *requestPolicy) *requestPolicy {
	if p == nil || p.ContentType == "" {
		return other
	}
	return p
}

// effectivePolicy takes the notes of a topic and of a URL's queue. Its retry and
// request policies are not nil.
func effectivePolicy(topicNotes, notes map[string]string) deliveryPolicy {
	topic := effectiveTopicPolicy(topicNotes).HTTP
	var own deliveryPolicy
	if !topic.NoOverrides {
		own, _ = parseDeliveryPolicy(notes[notePrefix+deliveryPolicyAttribute], true)
	}
	return deliveryPolicy{Retry: cmp.Or(own.Retry, topic.Retry), Throttle: cmp.Or(own.Throttle, topic.Throttle), Request: own.Request.or(topic.Request)}
}
