package sqs

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"

	"github.com/vowq/vowq/internal/queue"
)

// messageID spells a native id as a UUID, whose first eight and last eight
// digits it is. A redrive gives a message a new one, as on AWS.
func messageID(id queue.ID, redrives uint16) string { return uuid(rawMessageID(id, redrives)) }

func rawMessageID(id queue.ID, redrives uint16) (raw [16]byte) {
	binary.BigEndian.PutUint32(raw[0:], uint32(id>>32))
	binary.BigEndian.PutUint16(raw[4:], redrives)
	binary.BigEndian.PutUint32(raw[12:], uint32(id))
	return raw
}

// deliveryID gives each subscriber's copy of a publish its own id, as on AWS.
// Applications drop a repeated id, and use ids to name the entries of a batch.
func deliveryID(d *queue.Delivery, queueName string) string {
	raw := rawMessageID(d.ID, d.Redrives)
	if systemValue(d, publishedTopic) != "" {
		subscriber := sha256.Sum256([]byte(cmp.Or(d.Source, queueName)))
		copy(raw[6:12], subscriber[:])
	}
	return uuid(raw)
}

// randomUUID names a request. It has to be unique, not secret.
func randomUUID() string {
	var raw [16]byte
	binary.BigEndian.PutUint64(raw[0:], rand.Uint64())
	binary.BigEndian.PutUint64(raw[8:], rand.Uint64())
	return uuid(raw)
}

// uuid marks raw as version 4, which some clients check.
func uuid(raw [16]byte) string {
	raw[6], raw[8] = raw[6]&0x0f|0x40, raw[8]&0x3f|0x80
	text := hex.AppendEncode(make([]byte, 0, 36), raw[:4])
	for _, part := range [...][]byte{raw[4:6], raw[6:8], raw[8:10], raw[10:]} {
		text = hex.AppendEncode(append(text, '-'), part)
	}
	return string(text)
}
