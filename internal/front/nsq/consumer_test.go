package nsq

import (
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

func failed(command, id string) string {
	return "E_" + command + "_FAILED " + command + " " + id + " failed ID not in flight"
}

func TestRDYIsAStandingLimit(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		r.publish("t", "a", "b", "c", "d")
		c := r.consumer("t:c", 2)
		a, b := c.message("a", 1), c.message("b", 1)
		c.silence()
		third := c.send("FIN "+a+"\n").message("c", 1)
		c.send("RDY 1\nFIN " + b + "\n").silence()
		c.send("FIN " + c.send("FIN "+third+"\n").message("d", 1) + "\n").silence()

		c.send("RDY 0\n").silence()
		r.publish("t", "e")
		c.silence()
		c.send("RDY\n").messageAfter(0, "e", 1)
	})
}

func TestATimeoutFreesTheSlotAndEndsTheReceipt(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		slow := r.consumer("t:c", 1, `"msg_timeout":2000`)
		r.publish("t", "a")
		id := slow.message("a", 1)
		same(r, slow.messageAfter(2*time.Second, "a", 2), id)
		slow.send("RDY 0\n")

		other := r.consumer("t:c", 1)
		other.send("FIN " + id + "\n").expect(failed("FIN", id))
		other.messageAfter(2*time.Second, "a", 3)
		slow.send("FIN "+id+"\nTOUCH "+id+"\n").expect(failed("FIN", id), failed("TOUCH", id))
		other.send("FIN " + id + "\nFIN " + id + "\n").expect(failed("FIN", id))
		info := r.info(queue.Queue, "t:c")
		same(r, [2]uint64{info.Deleted, info.TimedOut}, [2]uint64{1, 2})
	})
}

func TestREQ(t *testing.T) {
	inBubble(t, Options{MaxReqTimeout: time.Minute}, func(r *rig) {
		r.publish("t", "a")
		c := r.consumer("t:c", 1)
		id := c.message("a", 1)
		c.send("REQ "+id+" 0\n").messageAfter(0, "a", 2)
		c.send("REQ "+id+" 1500\n").messageAfter(1500*time.Millisecond, "a", 3)
		c.send("REQ "+id+" 99999999999999999999\n").messageAfter(time.Minute, "a", 4)
	})
}

func TestTOUCHExtendsUpToTheHoldLimit(t *testing.T) {
	inBubble(t, Options{MsgTimeout: 4 * time.Second, MaxMsgTimeout: 9 * time.Second}, func(r *rig) {
		r.publish("t", "a", "b")
		c := r.consumer("t:c", 1)
		id := c.message("a", 1)
		for range 2 {
			time.Sleep(3 * time.Second)
			c.send("TOUCH " + id + "\n").silence()
		}
		c.send("RDY 2\n").send("FIN " + c.message("b", 1) + "\nRDY 1\n")
		c.messageAfter(3*time.Second, "a", 2)
	})
}

func TestAChannelsOwnSettingsApply(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		c := r.consumer("t:c", 5)
		if _, _, err := r.broker.Create(queue.Queue, "dead", queue.DefaultSettings()); err != nil {
			r.Fatal(err)
		}
		r.configure("t:c", func(s *queue.Settings) {
			s.Visibility, s.MaxInFlight, s.MaxAttempts, s.DeadLetter = 3*time.Second, 1, 2, "dead"
		})
		r.publish("t", "a")
		id := c.message("a", 1)
		time.Sleep(time.Second)
		c.send("TOUCH "+id+"\n").messageAfter(3*time.Second, "a", 2)
		r.publish("t", "b")
		c.silence()
		c.send("REQ " + id + " 0\n").send("FIN " + c.message("b", 1) + "\n").silence()
		same(r, r.info(queue.Queue, "dead").Ready, 1)
	})
}

func TestADisconnectRequeuesNothing(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		r.publish("t", "a")
		first := r.consumer("t:c", 5)
		id := first.message("a", 1)
		_ = first.socket.Close()
		synctest.Wait()
		second := r.consumer("t:c", 5)
		second.send("FIN " + id + "\n").expect(failed("FIN", id))
		second.messageAfter(time.Minute, "a", 2)
	})
}

func TestAfterCLSHeldMessagesCanBeFinished(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		r.publish("t", "a")
		c := r.consumer("t:c", 5)
		id := c.message("a", 1)
		c.send("CLS\n").expect("CLOSE_WAIT")
		r.publish("t", "b")
		c.send("RDY 5\nFIN " + id + "\n").silence()
		info := r.info(queue.Queue, "t:c")
		same(r, [2]int{info.Ready, info.InFlight}, [2]int{1, 0})
	})
}

func TestAConsumerThatStopsReadingHoldsUpNobody(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		stuck := r.socket()
		_, _ = io.WriteString(stuck, magic+sub+"RDY 100\n")
		if f, err := readFrame(stuck); err != nil || f.data != "OK" {
			r.Fatal(f, err)
		}
		synctest.Wait()
		r.publish("t", "a", "b", "c")
		c := r.consumer("t:c", 100)
		c.messageAfter(0, "b", 1)
		c.messageAfter(0, "c", 1)
		time.Sleep(defaultHeartbeat)
		synctest.Wait()
		same(r, len(r.front.consumers.of("t:c")), 1)
	})
}

func TestChannelsGetCopiesAndTheFirstGetsTheBacklog(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		r.publish("t", "early")
		first := r.consumer("t:first", 5)
		first.message("early", 1)
		second := r.consumer("t:second", 5)
		if _, err := r.broker.Send(queue.Topic, "t", queue.Message{Body: []byte("both")}); err != nil {
			r.Fatal(err)
		}
		same(r, first.message("both", 1), second.message("both", 1))
	})
}

func TestSampleRateDiscardsTheRest(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		c := r.consumer("t:c", 2000, `"sample_rate":25`)
		r.publish("t", slices.Repeat([]string{"x"}, 2000)...)
		synctest.Wait()
		got := len(c.frames)
		if got < 350 || got > 650 { // over seven standard deviations
			r.Fatalf("%d of 2000 came", got)
		}
		same(r, int(r.info(queue.Queue, "t:c").Dropped), 2000-got)
	})
}

func TestEphemeral(t *testing.T) {
	inBubble(t, Options{EphemeralSize: 2}, func(r *rig) {
		const topic, name = "t#ephemeral", "t#ephemeral:c#ephemeral"
		first, second := r.consumer(name, 0), r.consumer(name, 0)
		for _, body := range []string{"a", "b", "dropped"} {
			r.publish(topic, body)
		}
		_ = first.socket.Close()
		second.send("RDY 5\n").message("a", 1)
		second.message("b", 1)
		second.silence()
		_ = second.socket.Close()
		synctest.Wait()
		_, channelErr := r.broker.Info(queue.Queue, name)
		_, topicErr := r.broker.Info(queue.Topic, topic)
		if !errors.Is(channelErr, queue.ErrNotFound) || !errors.Is(topicErr, queue.ErrNotFound) {
			r.Fatalf("still there: %v, %v", channelErr, topicErr)
		}
	})
}

func TestAPassingReaderConsumesNothingThatTheTopicKept(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		for _, body := range []string{"a", "b"} {
			r.publish("t", body)
		}
		tail := r.consumer("t:tail#ephemeral", 0)
		tail.send("RDY 1\n").message("a", 1)
		r.publish("t", "c")
		_ = tail.socket.Close()
		synctest.Wait()
		lasting := r.consumer("t:c", 0).send("RDY 5\n")
		for _, body := range []string{"a", "b", "c"} {
			lasting.message(body, 1)
		}
	})
}

func TestMaxChannelConsumers(t *testing.T) {
	inBubble(t, Options{MaxChannelConsumers: 1}, func(r *rig) {
		first := r.consumer("t:c", 0)
		r.dial().send(sub).expect("E_SUB_FAILED SUB failed consumers for t:c exceeds limit of 1", closed)
		_ = first.socket.Close()
		synctest.Wait()
		r.consumer("t:c", 0)
	})
}

func TestPauseEmptyAndDelete(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		c, idle := r.consumer("t:c", 1), r.consumer("t:idle", 0)
		for _, subject := range []string{"topic", "channel"} {
			r.post("/" + subject + "/pause?topic=t&channel=c")
			r.publish("t", "emptied")
			r.post("/" + subject + "/empty?topic=t&channel=c")
			r.publish("t", subject)
			c.silence()
			r.post("/" + subject + "/unpause?topic=t&channel=c")
			c.send("FIN " + c.message(subject, 1) + "\n")
		}

		r.publish("t", "held")
		id := c.message("held", 1)
		r.post("/channel/empty?topic=t&channel=c")
		r.publish("t", "next")
		c.messageAfter(0, "next", 1)
		c.send("FIN " + id + "\n").expect(failed("FIN", id))

		r.post("/channel/delete?topic=t&channel=c")
		c.expect(closed)
		idle.silence()
		r.post("/topic/delete?topic=t")
		idle.expect(closed)
		r.consumer("t:idle", 1).silence()
	})
}

func TestConsumersSubscribeAnewWhenOnlyTheirTopicIsDeleted(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		c := r.consumer("t:c", 0)
		r.publish("t", "before")
		same(r, r.broker.Drop(queue.Topic, "t"), nil)
		c.expect(closed)
		r.publish("t", "after")
		c = r.consumer("t:c", 2)
		c.message("before", 1)
		c.message("after", 1)
	})
}

func TestCloseEndsConnections(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		producer, consumer := r.dial(), r.consumer("t:c", 1)
		began := time.Now()
		r.front.Close()
		producer.expect(closed)
		consumer.expect(closed)
		r.dial().expect(closed)
		same(r, time.Since(began), 0)
	})
}

func TestCopiesThatMeetInADeadLetterQueueAreFinishedOneByOne(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		inspector := r.consumer("dead:c", 5)
		var workers []*client
		for _, name := range []string{"t:a", "t:b"} {
			workers = append(workers, r.consumer(name, 1))
			r.configure(name, func(s *queue.Settings) { s.MaxAttempts, s.DeadLetter = 1, "dead:c" })
		}
		r.publish("t", "x")
		for _, c := range workers {
			c.send("REQ " + c.message("x", 1) + " 0\n")
		}
		first, second := inspector.message("x", 2), inspector.message("x", 2)
		inspector.send("FIN " + first + "\nFIN " + second + "\n").silence()
		same(r, r.info(queue.Queue, "dead:c").Deleted, 2)
	})
}

func TestAChannelWithoutATimeoutGetsTheFlags(t *testing.T) {
	inBubble(t, Options{}, func(r *rig) {
		r.publish("t", "x")
		r.post("/channel/create?topic=t&channel=c")
		r.configure("t:c", func(s *queue.Settings) { s.Visibility = 0 })
		c := r.consumer("t:c", 5)
		c.message("x", 1)
		c.send("FIN " + c.messageAfter(time.Minute, "x", 2) + "\n").silence()
		same(r, r.info(queue.Queue, "t:c").Deleted, 1)
	})
}
