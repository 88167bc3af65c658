package nsq

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

func tooLarge(code string) error { return fail(http.StatusRequestEntityTooLarge, code) }

// body reads the request's body through in; tooBig is the code for one over limit.
func (r *request) body(in *input, limit int, tooBig string) ([]byte, error) {
	if r.ContentLength > int64(limit) {
		return nil, tooLarge(tooBig)
	}
	in.source = r.Body
	body, err := in.readAll(limit)
	switch {
	case err != nil:
		return nil, fail(http.StatusBadRequest, "INVALID_REQUEST")
	case len(body) > limit:
		return nil, tooLarge(tooBig)
	}
	return body, nil
}

func (r *request) topicToSendTo() (string, error) {
	topic, err := r.name("topic", "INVALID_TOPIC")
	return topic, cmp.Or(err, r.key.Check(auth.Send, topic))
}

func (f *Front) httpPub(r *request) (any, error) {
	in := input{pools: &f.buffers}
	defer in.release()
	body, err := r.body(&in, f.options.MaxMsgSize, "MSG_TOO_BIG")
	if err != nil {
		return nil, err
	}
	if len(body) == 0 {
		return nil, fail(http.StatusBadRequest, "MSG_EMPTY")
	}
	topic, err := r.topicToSendTo()
	if err != nil {
		return nil, err
	}
	message := queue.Message{Body: body}
	if r.query.Has("defer") {
		delay, err := strconv.ParseInt(r.query.Get("defer"), 10, 64)
		if err != nil || delay < 0 || delay > f.options.MaxReqTimeout.Milliseconds() {
			return nil, fail(http.StatusBadRequest, "INVALID_DEFER")
		}
		message.Delay = milliseconds(delay)
	}
	return f.publish(r.broker, topic, []queue.Message{message})
}

func (f *Front) httpMpub(r *request) (any, error) {
	topic, err := r.topicToSendTo()
	if err != nil {
		return nil, err
	}
	in := input{pools: &f.buffers}
	defer in.release()
	body, err := r.body(&in, f.options.MaxBodySize, "BODY_TOO_BIG")
	switch {
	case err != nil:
		return nil, err
	case r.query.Has("binary") && !r.isOff("binary"):
		return f.publishList(r.broker, topic, body)
	}
	return f.publishLines(r.broker, topic, body)
}

func (f *Front) publishList(b *broker.Broker, topic string, body []byte) (any, error) {
	list, err := f.options.scanList(func(size int) ([]byte, error) {
		switch {
		case len(body) < numberSize:
			return nil, tooLarge("BAD_BODY")
		case len(body) < size:
			return nil, tooLarge("BAD_MESSAGE")
		}
		return body, nil
	})
	if refused, ok := errors.AsType[*refusal](err); ok {
		return nil, tooLarge(strings.TrimPrefix(refused.code, "E_"))
	} else if err != nil {
		return nil, err
	}
	if list.count > hugePublishCount {
		f.hugePublish.Lock()
		defer f.hugePublish.Unlock()
	}
	return f.publish(b, topic, list.appendTo(nil))
}

// publishLines skips empty lines. A carriage return is part of its message, as
// in nsqd: bodies are never altered.
func (f *Front) publishLines(b *broker.Broker, topic string, body []byte) (any, error) {
	count := 0
	for line := range bytes.SplitSeq(body, []byte("\n")) {
		if len(line) > f.options.MaxMsgSize {
			return nil, tooLarge("MSG_TOO_BIG")
		}
		count += min(len(line), 1)
	}
	switch {
	case count == 0:
		return "OK", f.ensureTopic(b, topic)
	case count > queue.MaxSendCount:
		return nil, tooLarge("BODY_TOO_BIG")
	case count > hugePublishCount:
		f.hugePublish.Lock()
		defer f.hugePublish.Unlock()
	}
	messages := make([]queue.Message, 0, count)
	for line := range bytes.SplitSeq(body, []byte("\n")) {
		if len(line) > 0 {
			messages = append(messages, queue.Message{Body: line})
		}
	}
	return f.publish(b, topic, messages)
}

func (f *Front) publish(b *broker.Broker, topic string, messages []queue.Message) (any, error) {
	_, commit, err := f.submit(b, topic, messages, nil)
	return "OK", cmp.Or(commit.Wait(), err)
}
