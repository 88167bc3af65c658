package cli

import (
	"cmp"
	"encoding/json"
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
	when       *whenFlags
}

func addMessageFlags(flags *pflag.FlagSet) *messageFlags {
	f := &messageFlags{flags: flags}
	flags.StringVar(&f.message.Key, "idempotency-key", "", "sends with the same `key` are one message; lines get KEY:1, KEY:2, …")
	flags.StringVar(&f.message.Group, "group", "", "the `name` of the unit of order (FIFO) or the tenant")
	flags.StringArrayVar(&f.attributes, "attribute", nil, "an attribute, as `NAME=VALUE`; repeatable")
	f.when = addWhenFlags(flags)
	flags.IntVar(&f.message.Priority, "priority", 0, "-2 to 2; a higher one is delivered first")
	flags.StringVar(&f.message.Unique, "unique", "", "a `value` that names this piece of work, within its group, while it is pending; all lines share it")
	flags.StringVar(&f.message.IfPending, "if-pending", "", "the `choice` if that value is pending: keep (the default), replace or skip")
	addDurationFlag(flags, &f.message.MaxWait, "max-wait", "with replace, the longest delay since the first send that is still pending")
	return f
}

// template is a message without a body. It always has a key, so that a retry
// stores nothing twice.
func (f *messageFlags) template() (wire.Message, error) {
	m := f.message
	if err := refuseEmpty(f.flags, "idempotency-key", "group", "unique", "if-pending"); err != nil {
		return m, err
	}
	when, err := f.when.optional()
	if err != nil {
		return m, err
	}
	m.Delay, m.At = when.Delay, when.At
	attributes, err := parsePairs("--attribute", f.attributes)
	m.Key, m.Attributes = cmp.Or(m.Key, wire.GenerateKey()), wire.TextAttributes(attributes)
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
	rowIfSet(t, "max attempts", m.MaxAttempts)
	rowIfSet(t, "group", m.Group)
	rowIfSet(t, "priority", m.Priority)
	rowIfSet(t, "unique", m.Unique)
	for _, name := range slices.Sorted(maps.Keys(m.Attributes)) {
		t.row("attribute", name+"="+string(m.Attributes[name].Value))
	}
	rowIfSet(t, "replay of", m.ReplayOf)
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
		"VOWQ_MESSAGE_PRIORITY=" + strconv.Itoa(d.Priority),
		"VOWQ_MESSAGE_UNIQUE=" + d.Unique,
		"VOWQ_MESSAGE_REPLAY_OF=" + d.ReplayOf,
		"VOWQ_MESSAGE_ATTEMPTS=" + strconv.Itoa(d.Attempts),
		"VOWQ_MESSAGE_MAX_ATTEMPTS=" + strconv.Itoa(d.MaxAttempts),
		"VOWQ_MESSAGE_ATTRIBUTES=" + string(attributes),
	}
}
