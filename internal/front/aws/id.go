package aws

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/google/uuid"

	"github.com/vowq/vowq/internal/queue"
)

// MessageID spells a native id as a UUID: the id is its first eight and last
// eight digits. A redrive gives a message a new MessageId, as on AWS.
func MessageID(id queue.ID, redrives uint16) string { return formatUUID(messageUUID(id, redrives)) }

// CopyID is the MessageID of the copy that one subscriber got of a publish. As on
// AWS each copy has its own, because applications drop a repeated id and use
// ids to name the entries of a batch.
func CopyID(id queue.ID, redrives uint16, subscriber string) string {
	raw, sum := messageUUID(id, redrives), sha256.Sum256([]byte(subscriber))
	copy(raw[6:12], sum[:])
	return formatUUID(raw)
}

func messageUUID(id queue.ID, redrives uint16) (raw uuid.UUID) {
	binary.BigEndian.PutUint32(raw[0:], uint32(id>>32))
	binary.BigEndian.PutUint16(raw[4:], redrives)
	binary.BigEndian.PutUint32(raw[12:], uint32(id))
	return raw
}

// SubscriptionID is made from the two names, so that a subscription has one
// whichever front made it.
func SubscriptionID(topic, queueName string) string {
	sum := sha256.Sum256([]byte(topic + "/" + queueName))
	return formatUUID(uuid.UUID(sum[:]))
}

// formatUUID marks raw as version 4, which some clients check.
func formatUUID(raw uuid.UUID) string {
	raw[6], raw[8] = raw[6]&0x0f|0x40, raw[8]&0x3f|0x80
	return raw.String()
}
