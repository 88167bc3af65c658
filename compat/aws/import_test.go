package aws

import (
	"bytes"
	"encoding/binary"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/vowq/vowq/compat/harness"
)

func TestImportOfWhatTheCLIPrints(t *testing.T) {
	eachGeneration(t, func(t *testing.T, _, bin string) {
		b := start(t)
		client, fifo := sqs.NewFromConfig(sdkConfig(b)), map[string]string{"FifoQueue": "true"}
		from, to := newQueue(t, client, "from.fifo", fifo), newQueue(t, client, "to.fifo", fifo)
		attributes := map[string]types.MessageAttributeValue{
			"raw":   {DataType: new("Binary.gzip"), BinaryValue: []byte{0, 255, '\n'}},
			"count": {DataType: new("Number"), StringValue: new("1.50")},
			"note":  {DataType: new("String"), StringValue: new(awkward)},
		}
		for _, id := range []string{"first", "second"} {
			_, err := client.SendMessage(t.Context(), &sqs.SendMessageInput{
				QueueUrl: from, MessageBody: new(awkward + id), MessageGroupId: new("g"), MessageDeduplicationId: &id, MessageAttributes: attributes,
			})
			check(t, err)
		}
		// The CLI takes seconds to start, so its one reply is saved twice.
		saved := bytes.Repeat(output(t, command(t, b, filepath.Join(bin, "aws"), "--endpoint-url", b.URL, "sqs", "receive-message",
			"--queue-url", *from, "--max-number-of-messages", "10", "--attribute-names", "All", "--message-attribute-names", "All")), 2)
		asPowerShellSaves, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+strings.ReplaceAll(string(saved), "\n", "\r\n"))))
		check(t, err)

		cmd := exec.CommandContext(t.Context(), harness.Binary(t), "queue", "import", "to.fifo", "--format", "sqs")
		cmd.Env, cmd.Stdin = append(harness.Environment(), "VOWQ_URL="+b.URL, "VOWQ_KEY="+keyID+":"+secret), bytes.NewReader(asPowerShellSaves)
		if printed := string(output(t, cmd)); printed != "imported 2 messages (and passed over 2 further appearances of them)\n" {
			t.Errorf("it printed %q", printed)
		}
		for i, m := range receive(t, client, to, 2) {
			id := []string{"first", "second"}[i]
			if *m.Body != awkward+id || m.Attributes["MessageGroupId"] != "g" || m.Attributes["MessageDeduplicationId"] != id ||
				!reflect.DeepEqual(m.MessageAttributes, attributes) || !bytes.Contains(saved, []byte(`"SentTimestamp": "`+m.Attributes["SentTimestamp"])) {
				t.Errorf("got %q with %v and %+v", *m.Body, m.Attributes, m.MessageAttributes)
			}
		}
	})
}
