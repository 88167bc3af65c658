package nsq

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// The options that can be changed while the broker runs.
const (
	lookupdsOption = "nsqlookupd_tcp_addresses"
	logLevelOption = "log_level"
)

// logLevels are nsqd's, which numbers them from 1. They lie as far apart as slog's.
var logLevels = []string{"debug", "info", "warn", "error", "fatal"}

const logLevelStep = slog.LevelInfo - slog.LevelDebug

const healthy = "OK"

// health is what load balancers and exporters go by to keep producers away.
func (f *Front) health() string {
	if f.broker.DiskFull() {
		return "NOK - " + broker.ErrDiskFull.Error()
	}
	return healthy
}

func (f *Front) ping(*request) (any, error) {
	if err := f.broker.Err(); err != nil {
		return nil, err
	}
	if health := f.health(); health != healthy {
		return nil, &failure{status: http.StatusInternalServerError, Code: health, asText: true}
	}
	return healthy, nil
}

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
	if f.isForLogLevel(r) {
		return 1 + int((o.LogLevel.Level()-slog.LevelDebug)/logLevelStep), nil
	}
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
	in := input{pools: &f.buffers}
	defer in.release()
	body, err := r.body(&in, busyBuffer, "INVALID_VALUE")
	var addresses []string
	switch {
	case err != nil:
		return nil, err
	case len(body) == 0:
		return nil, tooLarge("INVALID_VALUE")
	case f.isForLogLevel(r):
		i := slices.Index(logLevels, strings.ToLower(strings.TrimSpace(string(body))))
		if i < 0 {
			return nil, fail(http.StatusBadRequest, "INVALID_VALUE")
		}
		level := min(slog.LevelDebug+slog.Level(i)*logLevelStep, slog.LevelError)
		f.options.LogLevel.Set(min(level, f.options.LogLevel.Level())) // so that the next line is seen if either level shows it
		r.broker.Record(queue.Report{Action: "set", Subject: "option", Name: logLevelOption, Details: []string{"value", logLevels[i]}})
		f.options.LogLevel.Set(level)
	case r.URL.Path != configPrefix+lookupdsOption:
		return nil, fail(http.StatusBadRequest, "INVALID_OPTION")
	case json.Unmarshal(body, &addresses) != nil || len(addresses) > maxLookupds || checkLookupds(addresses) != nil:
		return nil, fail(http.StatusBadRequest, "INVALID_VALUE")
	default:
		f.setLookupds(addresses)
		r.broker.Record(queue.Report{Action: "set", Subject: "option", Name: lookupdsOption, Details: []string{"value", strings.Join(addresses, ",")}})
	}
	return f.getConfig(r)
}

func (f *Front) isForLogLevel(r *request) bool {
	return f.options.LogLevel != nil && r.URL.Path == configPrefix+logLevelOption
}
