package nsq

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/auth"
)

const lookupdsOption = "nsqlookupd_tcp_addresses"

func (f *Front) ping(*request) (any, error) { return "OK", f.broker.Err() }

type nodeInfo struct {
	producer
	StartTime              int64         `json:"start_time"`
	MaxHeartbeatInterval   time.Duration `json:"max_heartbeat_interval"`
	MaxOutputBufferSize    int           `json:"max_output_buffer_size"`
	MaxOutputBufferTimeout time.Duration `json:"max_output_buffer_timeout"`
	MaxDeflateLevel        int           `json:"max_deflate_level"`
}

func (f *Front) info(r *request) (any, error) {
	o := &f.options
	return nodeInfo{
		f.self(r.Host), f.started.Unix(),
		o.MaxHeartbeatInterval, o.MaxOutputBufferSize, o.MaxOutputBufferTimeout, o.MaxDeflateLevel,
	}, nil
}

func (f *Front) getConfig(r *request) (any, error) {
	if err := r.key.CheckAll(auth.Admin); err != nil {
		return nil, err
	}
	o := &f.options
	value, found := map[string]any{
		lookupdsOption:              f.registrar.addresses(),
		"max_msg_size":              o.MaxMsgSize,
		"max_body_size":             o.MaxBodySize,
		"msg_timeout":               o.MsgTimeout,
		"max_msg_timeout":           o.MaxMsgTimeout,
		"max_req_timeout":           o.MaxReqTimeout,
		"max_rdy_count":             o.MaxRdyCount,
		"max_channel_consumers":     o.MaxChannelConsumers,
		"max_heartbeat_interval":    o.MaxHeartbeatInterval,
		"max_output_buffer_size":    o.MaxOutputBufferSize,
		"max_output_buffer_timeout": o.MaxOutputBufferTimeout,
		"max_deflate_level":         o.MaxDeflateLevel,
	}[strings.TrimPrefix(r.URL.Path, configPrefix)]
	if !found {
		return nil, fail(http.StatusBadRequest, "INVALID_OPTION")
	}
	return value, nil
}

func (f *Front) putConfig(r *request) (any, error) {
	if err := r.key.CheckAll(auth.Admin); err != nil {
		return nil, err
	}
	in := input{budget: &f.buffers}
	defer in.release()
	body, err := r.body(&in, busyBuffer, "INVALID_VALUE")
	var addresses []string
	switch {
	case err != nil:
		return nil, err
	case len(body) == 0:
		return nil, tooLarge("INVALID_VALUE")
	case r.URL.Path != configPrefix+lookupdsOption:
		return nil, fail(http.StatusBadRequest, "INVALID_OPTION")
	case json.Unmarshal(body, &addresses) != nil || checkLookupds(addresses) != nil:
		return nil, fail(http.StatusBadRequest, "INVALID_VALUE")
	}
	f.setLookupds(addresses)
	return f.registrar.addresses(), nil
}
