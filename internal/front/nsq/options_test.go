package nsq

import (
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

func TestTimeoutsMayPassTwelveHours(t *testing.T) {
	inBubble(t, Options{MsgTimeout: 13 * time.Hour, MaxMsgTimeout: 24 * time.Hour, MaxHeartbeatInterval: 48 * time.Hour}, func(r *rig) {
		const rarely = `"heartbeat_interval":172800000`
		usual, patient := r.consumer("t:a", 1, rarely), r.consumer("t:b", 1, rarely+`,"msg_timeout":72000000`)
		r.publish("t", "m")
		usual.message("m", 1)
		id := patient.message("m", 1)
		time.Sleep(12 * time.Hour)
		patient.send("TOUCH " + id + "\n")
		usual.messageAfter(time.Hour, "m", 2)
		time.Sleep(10 * time.Hour)
		patient.messageAfter(time.Hour, "m", 2) // the TOUCH was cut at 24 h
	})
}

func TestALimitOfOursRefusesOnlyTheCallThatPassesIt(t *testing.T) {
	var log strings.Builder
	r := newRig(t, Options{MaxMsgSize: 100 << 20, MaxBodySize: 50 << 20, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	holds(t, log.String(), "setting=max-msg-size given=104857600 limit=33554432")
	r.dial().send(mpub("t", slices.Repeat([]string{strings.Repeat("m", 7<<20)}, 5)...)).expect("OK")
	same(t, r.info(queue.Topic, "t").Ready, 5)
	r.dial().send("PUB t\n" + number(32<<20+1)).expect("E_BAD_MESSAGE PUB message too big 33554433 > 33554432")
	r.dial().send("MPUB t\n" + number(50<<20) + number(queue.MaxSendCount+1)).expect("E_BAD_BODY MPUB invalid message count 1048577")
}

func TestTheLargestValuesThatNSQDTakesWork(t *testing.T) {
	const most = math.MaxInt64
	inBubble(t, Options{
		MaxMsgSize: most, MaxBodySize: most, MsgTimeout: most, MaxMsgTimeout: most, MaxReqTimeout: most, EphemeralSize: most,
		MaxRdyCount: most, MaxChannelConsumers: most, MaxHeartbeatInterval: most, MaxOutputBufferSize: most, MaxOutputBufferTimeout: most,
		BroadcastTCPPort: most, ConnectTimeout: most, RequestTimeout: most, LatencyPercentiles: []float64{1}, LatencyWindow: most,
	}, func(r *rig) {
		c := r.consumer("t:c#ephemeral", 1_000_000)
		r.publish("t", "m")
		id := c.message("m", 1)
		c.send("TOUCH " + id + "\nREQ " + id + " 99999999999\n").silence()
		same(r, r.info(queue.Queue, "t:c#ephemeral").Delayed, 1)
	})
}

func TestOptionsWithoutAMeaningAreNamed(t *testing.T) {
	for flag, options := range map[string]Options{
		"--nsq-max-msg-size": {MaxMsgSize: -1}, "--nsq-max-deflate-level": {MaxDeflateLevel: 10}, "--nsq-lookupd-tcp-address": {Lookupds: []string{"a"}},
		"--nsq-e2e-processing-latency-percentile": {LatencyPercentiles: []float64{99}}, "--nsq-tls-required": {RequireTLS: true},
	} {
		if err := options.Check(); err == nil || !strings.HasPrefix(err.Error(), flag+" ") {
			t.Errorf("%s: %v", flag, err)
		}
	}
}
