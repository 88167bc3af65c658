package sqs

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
)

// Limits of SQS. Times are in seconds.
const (
	maxDelaySeconds      = 900
	maxVisibilitySeconds = 43_200
	maxWaitSeconds       = 20
	maxMessageSize       = 1 << 20 // also of a batch
	maxKMSKeyLength      = 2048
)

// Attributes that the core has no setting for are kept as notes, under these
// names after queueNote.
const (
	queueNote = "sqs."

	waitTime        = "ReceiveMessageWaitTimeSeconds"
	keyFromContent  = "ContentBasedDeduplication"
	keyScope        = "DeduplicationScope"
	throughputLimit = "FifoThroughputLimit"
	policyAttribute = "Policy"
	allowPolicy     = "RedriveAllowPolicy"
	managedSSE      = "SqsManagedSseEnabled"
	kmsKey          = "KmsMasterKeyId"
	kmsReusePeriod  = "KmsDataKeyReusePeriodSeconds"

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
	getter func(*call, *queue.Settings) string
	setter func(c *call, s *queue.Settings, name, value string) error
)

var queueAttributes = map[string]queueAttribute{
	"DelaySeconds": {
		get: func(_ *call, s *queue.Settings) string { return secondsText(s.Delay) },
		set: func(c *call, s *queue.Settings, name, value string) error {
			return setNumber(0, c.maxDelay, func(s *queue.Settings, n int) { s.Delay = seconds(n) })(c, s, name, value)
		},
	},
	"MaximumMessageSize": {
		get: func(_ *call, s *queue.Settings) string { return strconv.Itoa(s.MaxMessageSize) },
		set: setNumber(1024, maxMessageSize, func(s *queue.Settings, n int) { s.MaxMessageSize = n }),
	},
	"MessageRetentionPeriod": {
		get: func(_ *call, s *queue.Settings) string { return secondsText(s.Retention) },
		set: setNumber(60, 1_209_600, func(s *queue.Settings, n int) { s.Retention = seconds(n) }),
	},
	"VisibilityTimeout": {
		get: func(_ *call, s *queue.Settings) string { return secondsText(s.Visibility) },
		set: setNumber(0, maxVisibilitySeconds, func(s *queue.Settings, n int) { s.Visibility = seconds(n) }),
	},
	waitTime: {get: noteOr(waitTime, "0"), set: setNumberNote(waitTime, 0, maxWaitSeconds)},

	policyAttribute: {get: noteOr(policyAttribute, ""), set: setQueuePolicy},
	"RedrivePolicy": {get: getRedrivePolicy, set: setRedrivePolicy},
	allowPolicy:     {get: noteOr(allowPolicy, ""), set: setAllowPolicy},

	managedSSE:     {get: noteOr(managedSSE, "false"), set: setBoolNote},
	kmsKey:         {get: noteOr(kmsKey, ""), set: setKMSKey},
	kmsReusePeriod: {get: getKMSReusePeriod, set: setNumberNote(kmsReusePeriod, 60, 86_400)},

	"FifoQueue":     {fifoOnly: true, get: func(_ *call, s *queue.Settings) string { return strconv.FormatBool(s.FIFO) }, set: keepFIFO},
	keyFromContent:  {fifoOnly: true, get: noteOr(keyFromContent, "false"), set: setBoolNote},
	keyScope:        {fifoOnly: true, get: noteOr(keyScope, "queue"), set: setChoiceNote("queue", perGroupScope)},
	throughputLimit: {fifoOnly: true, get: noteOr(throughputLimit, "perQueue"), set: setChoiceNote("perQueue", perGroupThroughput)},
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

// secondsText rounds up, so that a short time set by another front is not shown as none.
func secondsText(d time.Duration) string {
	return strconv.FormatInt(int64((d+time.Second-1)/time.Second), 10)
}

func noteOr(name, fallback string) getter {
	return func(_ *call, s *queue.Settings) string { return cmp.Or(s.Notes[queueNote+name], fallback) }
}

// setNote removes the note if value is empty.
func setNote(notes map[string]string, name, value string) {
	if notes[name] = value; value == "" {
		delete(notes, name)
	}
}

func badSetting(name string) error {
	return invalidSetting.with("Invalid value for the parameter %s.", name)
}

func setNumber(low, high int, store func(*queue.Settings, int)) setter {
	return func(_ *call, s *queue.Settings, name, value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < low || n > high {
			return badSetting(name)
		}
		store(s, n)
		return nil
	}
}

func setNumberNote(name string, low, high int) setter {
	return setNumber(low, high, func(s *queue.Settings, n int) { s.Notes[queueNote+name] = strconv.Itoa(n) })
}

func setBoolNote(_ *call, s *queue.Settings, name, value string) error {
	on, ok := parseBool(value)
	if !ok {
		return badSetting(name)
	}
	s.Notes[queueNote+name] = strconv.FormatBool(on)
	return nil
}

func setChoiceNote(choices ...string) setter {
	return func(_ *call, s *queue.Settings, name, value string) error {
		if !slices.Contains(choices, value) {
			return badSetting(name)
		}
		s.Notes[queueNote+name] = value
		return nil
	}
}

func keepFIFO(_ *call, _ *queue.Settings, name, value string) error {
	if on, _ := parseBool(value); !on {
		return invalidSetting.with("Invalid value for the parameter %s. Reason: Modifying queue type is not supported.", name)
	}
	return nil
}

func setKMSKey(_ *call, s *queue.Settings, name, value string) error {
	if len(value) > maxKMSKeyLength || !isText(value) {
		return badSetting(name)
	}
	setNote(s.Notes, queueNote+name, value)
	return nil
}

func getKMSReusePeriod(c *call, s *queue.Settings) string {
	if s.Notes[queueNote+kmsKey] == "" {
		return ""
	}
	return noteOr(kmsReusePeriod, defaultKMSReusePeriod)(c, s)
}

func unknownAttribute(name string) error {
	return invalidAttribute.with("Unknown Attribute %.256s.", name)
}

// applyAttributes checks what it can without looking at another queue.
func (c *call) applyAttributes(queueName string, s *queue.Settings, given map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		attribute, known := queueAttributes[name]
		if !s.FIFO && (name == keyScope || name == throughputLimit) {
			return invalidAttribute.with("You can specify the %s only when FifoQueue is set to true.", name)
		} else if !known || attribute.fifoOnly && !s.FIFO {
			return unknownAttribute(name)
		}
		if err := attribute.set(c, s, name, given[name]); err != nil {
			return err
		}
	}
	if s.Notes[queueNote+throughputLimit] == perGroupThroughput && s.Notes[queueNote+keyScope] != perGroupScope {
		return invalidSetting.with("Invalid value for the parameter %s. Reason: %s needs the %s %s.",
			throughputLimit, perGroupThroughput, keyScope, perGroupScope)
	}
	if given["RedrivePolicy"] != "" {
		if err := c.key.CheckDeadLetter(queueName, s.DeadLetter); err != nil {
			return err
		}
	}
	return chooseEncryption(s, given)
}

// chooseEncryption lets the kind of encryption that was just asked for replace the other.
func chooseEncryption(s *queue.Settings, given map[string]string) error {
	managed, _ := parseBool(given[managedSSE])
	switch {
	case managed && given[kmsKey] != "":
		return invalidAttribute.with("You can use one type of server-side encryption (SSE) at one time. " +
			"You can either enable KMS SSE or SQS SSE.")
	case managed:
		delete(s.Notes, queueNote+kmsKey)
	case given[kmsKey] != "":
		s.Notes[queueNote+managedSSE] = "false"
	}
	return nil
}

type setAttributesInput struct {
	queueAddress
	Attributes map[string]string `query:"Attribute,Name,Value"`
}

func (c *call) setQueueAttributes(in *setAttributesInput) error {
	name, err := c.queueName(in.queueAddress, auth.Admin)
	if err != nil {
		return err
	}
	if len(in.Attributes) == 0 {
		return missing("Attribute.Name")
	}
	return c.broker.Atomically(0, func(d *queue.Decider) error {
		return d.Configure(queue.Queue, name, func(s *queue.Settings) error {
			err := c.applyAttributes(name, s, in.Attributes)
			if err == nil && in.Attributes["RedrivePolicy"] != "" {
				err = c.checkDeadLetter(d, name, s)
			}
			return err
		})
	})
}

type getAttributesInput struct {
	queueAddress
	AttributeNames []string `query:"AttributeName"`
}

type getAttributesOutput struct {
	Attributes map[string]string `json:",omitempty" query:"Attribute,Name,Value"`
}

func (c *call) getQueueAttributes(in *getAttributesInput) (out getAttributesOutput, err error) {
	info, err := c.describeQueue(in.queueAddress)
	if err != nil {
		return out, err
	}
	all := map[string]string{
		"QueueArn":                              c.queueARN.of(info.Name),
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
