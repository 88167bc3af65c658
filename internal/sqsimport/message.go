package sqsimport

import (
	"crypto/md5" //nolint:gosec // SQS's checksum
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

// A printed is a message as the AWS CLI prints it.
type printed struct {
	MessageID              string `json:"MessageId"`
	ReceiptHandle          string
	Body                   *string
	MD5OfBody              string
	Attributes             map[string]string
	MessageAttributes      map[string]attribute
	MD5OfMessageAttributes string
}

type attribute struct {
	DataType         string
	StringValue      *string
	BinaryValue      []byte
	StringListValues []string
	BinaryListValues []string
}

func (a attribute) isBinary() bool {
	base, _, _ := strings.Cut(a.DataType, ".")
	return base == "Binary"
}

// message leaves the key to the caller.
func (p *printed) message() (m wire.Message, err error) {
	if p.Body == nil {
		return m, errors.New("a message has no Body")
	}
	m.SetBody([]byte(*p.Body))
	m.Group, m.Attributes, m.System = p.Attributes["MessageGroupId"], map[string]wire.Attribute{}, map[string]wire.Attribute{}
	for name, a := range p.MessageAttributes {
		switch {
		case a.DataType == "" || len(a.StringListValues)+len(a.BinaryListValues) > 0:
			return m, fmt.Errorf("the attribute %.80q needs a DataType, and cannot be a list", name)
		case a.isBinary() && a.BinaryValue != nil && (a.StringValue == nil || *a.StringValue == ""):
			m.Attributes[name] = wire.Attribute{Type: a.DataType, Value: a.BinaryValue}
		case !a.isBinary() && a.StringValue != nil && len(a.BinaryValue) == 0:
			m.Attributes[name] = wire.Attribute{Type: a.DataType, Value: []byte(*a.StringValue)}
		default:
			return m, fmt.Errorf("the attribute %.80q needs one value: a BinaryValue if its type is Binary, and else a StringValue", name)
		}
	}
	for _, name := range []string{"AWSTraceHeader", "SenderId"} {
		if value := p.Attributes[name]; value != "" {
			m.System[name] = wire.Attribute{Value: []byte(value)}
		}
	}
	sent, err := p.number("SentTimestamp", 48)
	if err != nil {
		return m, err
	}
	if sent > 0 {
		m.SentAt = wire.UTC(time.UnixMilli(int64(sent)))
	}
	attempts, err := p.number("ApproximateReceiveCount", 32)
	if err != nil {
		return m, err
	}
	m.Attempts = uint32(attempts)
	return m, p.checkDigests(m.Attributes)
}

// number reads a system attribute, which is 0 if it is absent.
func (p *printed) number(name string, bits int) (uint64, error) {
	text, given := p.Attributes[name]
	n, err := strconv.ParseUint(text, 10, bits)
	if given && err != nil {
		return 0, fmt.Errorf("%s is %.40q, which is no whole number in its range", name, text)
	}
	return n, nil
}

// checkDigests finds text that was altered on its way into the file. Windows
// PowerShell does that to all but ASCII unless its console is set to UTF-8.
func (p *printed) checkDigests(attributes map[string]wire.Attribute) error {
	const advice = "%s does not match: the shell that saved the file may have changed its characters; if you have edited the message, remove that field"
	if p.MD5OfBody != "" && !strings.EqualFold(p.MD5OfBody, digest([]byte(*p.Body))) {
		return fmt.Errorf(advice, "MD5OfBody")
	}
	if p.MD5OfMessageAttributes != "" && !strings.EqualFold(p.MD5OfMessageAttributes, digest(p.encode(attributes))) {
		return fmt.Errorf(advice, "MD5OfMessageAttributes")
	}
	return nil
}

// encode lays attributes out as SQS does for their digest.
func (p *printed) encode(attributes map[string]wire.Attribute) (encoded []byte) {
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		transport := byte(1)
		if p.MessageAttributes[name].isBinary() {
			transport = 2
		}
		encoded = appendSized(appendSized(encoded, name), attributes[name].Type)
		encoded = appendSized(append(encoded, transport), string(attributes[name].Value))
	}
	return encoded
}

func appendSized(to []byte, part string) []byte {
	return append(binary.BigEndian.AppendUint32(to, uint32(len(part))), part...)
}

func digest(content []byte) string {
	sum := md5.Sum(content) //nolint:gosec // SQS's checksum
	return hex.EncodeToString(sum[:])
}
