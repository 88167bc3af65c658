package sqs

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// Limits of SQS. Times are in seconds.
const (
	maxDelaySeconds      = 900
	maxVisibilitySeconds = 43_200
	maxWaitSeconds       = 20
	maxKMSKeyLength      = 2048
)

// Attributes that the broker has no setting for are kept in the queue's Notes,
// each under notePrefix and its name.
const (
	notePrefix = "sqs."

	waitTime           = "ReceiveMessageWaitTimeSeconds"
	deduplicationScope = "DeduplicationScope"
	throughputLimit    = "FifoThroughputLimit"
	allowPolicy        = "RedriveAllowPolicy"
	managedSSE         = "SqsManagedSseEnabled"
	kmsReusePeriod     = "KmsDataKeyReusePeriodSeconds"

	defaultKMSReusePeriod = "300"
	perGroupScope         = "messageGroup"
	perGroupThroughput    = "perMessageGroupId"
)

// A queueAttribute is one that can be set. get returns "" if it is absent.
type queueAttribute struct {
	get      getter
	set      setter
	fifoOnly bool
}

type (
	getter func(call, *queue.Settings) string
	setter func(c call, s *queue.Settings, name, value string) error
)

var queueAttributes = map[string]queueAttribute{
	"DelaySeconds": {
		get: func(_ call, s *queue.Settings) string { return secondsText(s.Delay) },
		set: func(c call, s *queue.Settings, name, value string) error {
			return setNumber(0, c.maxDelay, func(s *queue.Settings, n int) { s.Delay = seconds(n) })(c, s, name, value)
		},
	},
	"MaximumMessageSize": {
		get: func(_ call, s *queue.Settings) string { return strconv.Itoa(s.MaxMessageSize) },
		set: setNumber(aws.MinMessageSize, aws.MaxMessageSize, func(s *queue.Settings, n int) { s.MaxMessageSize = n }),
	},
	"MessageRetentionPeriod": {
		get: func(_ call, s *queue.Settings) string { return secondsText(s.Retention) },
		set: setNumber(60, 1_209_600, func(s *queue.Settings, n int) { s.Retention = seconds(n) }),
	},
	"VisibilityTimeout": {
		get: func(_ call, s *queue.Settings) string { return secondsText(s.Visibility) },
		set: setNumber(0, maxVisibilitySeconds, func(s *queue.Settings, n int) { s.Visibility = seconds(n) }),
	},
	waitTime: {get: noteOr(waitTime, "0"), set: setNumberNote(waitTime, 0, maxWaitSeconds)},

	aws.PolicyAttribute: {get: noteOr(aws.PolicyAttribute, ""), set: setQueuePolicy},
	"RedrivePolicy":     {get: getRedrivePolicy, set: setRedrivePolicy},
	allowPolicy:         {get: noteOr(allowPolicy, ""), set: setAllowPolicy},

	managedSSE:     {get: noteOr(managedSSE, "false"), set: setBoolNote},
	aws.KMSKey:     {get: noteOr(aws.KMSKey, ""), set: setKMSKey},
	kmsReusePeriod: {get: getKMSReusePeriod, set: setNumberNote(kmsReusePeriod, 60, 86_400)},

	"FifoQueue":              {fifoOnly: true, get: func(_ call, s *queue.Settings) string { return strconv.FormatBool(s.FIFO) }, set: keepFIFO},
	aws.ContentDeduplication: {fifoOnly: true, get: noteOr(aws.ContentDeduplication, "false"), set: setBoolNote},
	deduplicationScope:       {fifoOnly: true, get: noteOr(deduplicationScope, "queue"), set: setChoiceNote("queue", perGroupScope)},
	throughputLimit:          {fifoOnly: true, get: noteOr(throughputLimit, "perQueue"), set: setChoiceNote("perQueue", perGroupThroughput)},
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

// secondsText rounds up, so that a short time set by another front is not shown as none.
func secondsText(d time.Duration) string {
	return strconv.FormatInt(int64((d+time.Second-1)/time.Second), 10)
}

func noteOr(name, fallback string) getter {
	return func(_ call, s *queue.Settings) string { return cmp.Or(s.Notes[notePrefix+name], fallback) }
}

func badSetting(name string) error {
	return invalidSetting.With("Invalid value for the parameter %s.", name)
}

func setNumber(low, high int, store func(*queue.Settings, int)) setter {
	return func(_ call, s *queue.Settings, name, value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < low || n > high {
			return badSetting(name)
		}
		store(s, n)
		return nil
	}
}

func setNumberNote(name string, low, high int) setter {
	return setNumber(low, high, func(s *queue.Settings, n int) { s.Notes[notePrefix+name] = strconv.Itoa(n) })
}

func setBoolNote(_ call, s *queue.Settings, name, value string) error {
	on, ok := aws.ParseBool(value)
	if !ok {
		return badSetting(name)
	}
	s.Notes[notePrefix+name] = strconv.FormatBool(on)
	return nil
}

func setChoiceNote(choices ...string) setter {
	return func(_ call, s *queue.Settings, name, value string) error {
		if !slices.Contains(choices, value) {
			return badSetting(name)
		}
		s.Notes[notePrefix+name] = value
		return nil
	}
}

func keepFIFO(_ call, _ *queue.Settings, name, value string) error {
	if on, _ := aws.ParseBool(value); !on {
		return invalidSetting.With("Invalid value for the parameter %s. Reason: Modifying queue type is not supported.", name)
	}
	return nil
}

func setKMSKey(_ call, s *queue.Settings, name, value string) error {
	if len(value) > maxKMSKeyLength || !aws.IsText(value) {
		return badSetting(name)
	}
	aws.SetNote(s.Notes, notePrefix+name, value)
	return nil
}

func getKMSReusePeriod(c call, s *queue.Settings) string {
	if s.Notes[notePrefix+aws.KMSKey] == "" {
		return ""
	}
	return noteOr(kmsReusePeriod, defaultKMSReusePeriod)(c, s)
}

func unknownAttribute(name string) error {
	return invalidAttribute.With("Unknown Attribute %.256s.", name)
}

// applyAttributes checks the given attributes and stores them in s. It does not
// look at the dead-letter queue.
func (c call) applyAttributes(queueName string, s *queue.Settings, given map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		attribute, known := queueAttributes[name]
		if !s.FIFO && (name == deduplicationScope || name == throughputLimit) {
			return invalidAttribute.With("You can specify the %s only when FifoQueue is set to true.", name)
		} else if !known || attribute.fifoOnly && !s.FIFO {
			return unknownAttribute(name)
		}
		if err := attribute.set(c, s, name, given[name]); err != nil {
			return err
		}
	}
	if s.Notes[notePrefix+throughputLimit] == perGroupThroughput && s.Notes[notePrefix+deduplicationScope] != perGroupScope {
		return invalidSetting.With("Invalid value for the parameter %s. Reason: %s needs the %s %s.",
			throughputLimit, perGroupThroughput, deduplicationScope, perGroupScope)
	}
	if given["RedrivePolicy"] != "" {
		if err := c.Key.CheckDeadLetter(queueName, s.DeadLetter); err != nil {
			return err
		}
	}
	return chooseEncryption(s, given)
}

// chooseEncryption lets the kind of encryption that was just asked for replace the other.
func chooseEncryption(s *queue.Settings, given map[string]string) error {
	managed, _ := aws.ParseBool(given[managedSSE])
	switch {
	case managed && given[aws.KMSKey] != "":
		return invalidAttribute.With("You can use one type of server-side encryption (SSE) at one time. " +
			"You can either enable KMS SSE or SQS SSE.")
	case managed:
		delete(s.Notes, notePrefix+aws.KMSKey)
	case given[aws.KMSKey] != "":
		s.Notes[notePrefix+managedSSE] = "false"
	}
	return nil
}

type setAttributesInput struct {
	queueAddress
	Attributes map[string]string `query:"Attribute,Name,Value"`
}

func (c call) setQueueAttributes(in *setAttributesInput) error {
	name, err := c.queueName(in.queueAddress, auth.Admin)
	if err != nil {
		return err
	}
	if len(in.Attributes) == 0 {
		return aws.Missing("Attribute.Name")
	}
	// A dead-letter queue that another front chose need not meet SQS's rules,
	// so they apply only to a request that names one.
	var rules []broker.SettingsRule
	namesDeadLetter := in.Attributes["RedrivePolicy"] != ""
	if namesDeadLetter {
		rules = append(rules, broker.SameKindDeadLetter)
	}
	var wanted queue.Settings
	_, err = c.broker.Configure(queue.Queue, name, func(s *queue.Settings) error {
		err := c.applyAttributes(name, s, in.Attributes)
		if wanted = *s; err == nil && namesDeadLetter {
			err = c.checkDeadLetterAllows(name, s)
		}
		return err
	}, rules...)
	return c.ifWrongKind(err, &wanted)
}

type getAttributesInput struct {
	queueAddress
	AttributeNames []string `query:"AttributeName"`
}

type getAttributesOutput struct {
	Attributes map[string]string `json:",omitempty" query:"Attribute,Name,Value"`
}

func (c call) getQueueAttributes(in *getAttributesInput) (out getAttributesOutput, err error) {
	info, err := c.describeQueue(in.queueAddress)
	if err != nil {
		return out, err
	}
	all := map[string]string{
		"QueueArn":                              c.QueueARN.Of(info.Name),
		"CreatedTimestamp":                      strconv.FormatInt(info.Created.Unix(), 10),
		"LastModifiedTimestamp":                 strconv.FormatInt(info.Modified.Unix(), 10),
		"ApproximateNumberOfMessages":           strconv.Itoa(info.Ready),
		"ApproximateNumberOfMessagesNotVisible": strconv.Itoa(info.InFlight),
		"ApproximateNumberOfMessagesDelayed":    strconv.Itoa(info.Delayed),
	}
	for name, attribute := range queueAttributes {
		if info.Settings.FIFO || !attribute.fifoOnly {
			all[name] = attribute.get(c, &info.Settings)
		}
	}
	for _, name := range in.AttributeNames {
		if _, known := all[name]; !known && name != "All" {
			return out, unknownAttribute(name)
		}
	}
	everything := slices.Contains(in.AttributeNames, "All")
	maps.DeleteFunc(all, func(name, value string) bool {
		return value == "" || !everything && !slices.Contains(in.AttributeNames, name)
	})
	return getAttributesOutput{all}, nil
}
