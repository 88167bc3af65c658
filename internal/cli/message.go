package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/wire"
)

// maxAttributesVariable stays below Linux's limit for one variable.
const maxAttributesVariable = 100 << 10

// messageFlags are the flags of `send` that set a message's fields.
type messageFlags struct {
	flags   *pflag.FlagSet
	message wire.Message // most flags write straight into it

	attributes []string
	delay      wire.Duration
}

func addMessageFlags(flags *pflag.FlagSet) *messageFlags {
	f := &messageFlags{flags: flags}
	flags.StringVar(&f.message.Key, "idempotency-key", "", "sends with the same `key` are one message; lines get KEY:1, KEY:2, …")
	flags.StringVar(&f.message.Group, "group", "", "the `name` of the unit of order (FIFO) or the tenant")
	flags.StringArrayVar(&f.attributes, "attribute", nil, "an attribute, as `NAME=VALUE`; repeatable")
	addDurationFlag(flags, &f.delay, "delay", "hide the message for this long")
	return f
}

// template is a message without a body. It always has a key, so that a retry
// stores nothing twice.
func (f *messageFlags) template() (wire.Message, error) {
	m := f.message
	if f.flags.Changed("idempotency-key") && m.Key == "" { // as from a variable that is not set
		return m, errors.New("--idempotency-key is empty")
	}
	attributes, err := parsePairs("--attribute", f.attributes)
	m.Key, m.Attributes = cmp.Or(m.Key, wire.GenerateKey()), wire.TextAttributes(attributes)
	if f.flags.Changed("delay") {
		m.Delay = &f.delay
	}
	return m, cmp.Or(err, m.Check())
}

// addDeliveryRows shows a message's fields for `receive`.
func addDeliveryRows(t textTable, m *wire.Delivery) error {
	body, err := m.Bytes()
	if err != nil {
		return err
	}
	t.row("id", m.ID)
	t.row("receipt", m.Receipt)
	t.row("attempts", m.Attempts)
	rowIfSet(t, "group", m.Group)
	for _, name := range slices.Sorted(maps.Keys(m.Attributes)) {
		t.row("attribute", name+"="+string(m.Attributes[name].Value))
	}
	rowIfSet(t, "source", m.Source)
	rowIfSet(t, "last error", m.LastError)
	t.row("body", string(body))
	return nil
}

// messageVariables hands a message's fields to the program of `work`.
func messageVariables(queue string, d *vowq.Delivery) []string {
	attributes, err := json.Marshal(d.Attributes)
	if err != nil || len(attributes) > maxAttributesVariable {
		attributes = nil
	}
	return []string{
		"VOWQ_QUEUE=" + queue,
		"VOWQ_MESSAGE_ID=" + d.ID,
		"VOWQ_MESSAGE_KEY=" + d.Key,
		"VOWQ_MESSAGE_GROUP=" + d.Group,
		"VOWQ_MESSAGE_ATTEMPTS=" + strconv.Itoa(d.Attempts),
		"VOWQ_MESSAGE_ATTRIBUTES=" + string(attributes),
	}
}
