package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/nsqio/go-nsq"

	"github.com/vowq/vowq/compat/harness"
)

const oldPeerSecret, newPeerSecret = "hush, the old peer secret", "hush, the new peer secret"

// A rotation is three nodes, each with files of its own, and clients of each front on each node that never retry.
type rotation struct {
	*cluster
	dirs map[string]string

	using  sync.RWMutex // each call holds it, so that none has the old secret after a switch
	secret string

	mu       sync.Mutex
	rounds   map[string]int // by client
	failures []error
}

func startRotation(t *testing.T) *rotation {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	peers := "a=" + harness.Address(t) + ",b=" + harness.Address(t) + ",c=" + harness.Address(t)
	r := &rotation{
		cluster: &cluster{t: t, flags: []string{"--key", key, "--peers", peers}, nodes: map[string]*harness.Broker{}},
		dirs:    map[string]string{}, secret: "hush-old", rounds: map[string]int{},
	}
	for _, name := range []string{"a", "b", "c"} {
		dir := t.TempDir()
		r.dirs[name] = dir
		r.write(name, "peer.secret", oldPeerSecret)
		r.write(name, "shop.secret", r.secret)
		r.write(name, "vowq.toml", fmt.Sprintf("peer_secret_file = '%s/peer.secret'\n[keys.shop]\nsecret_file = '%[1]s/shop.secret'\n"+
			"send = ['*']\nreceive = ['*']\n[queues.q]\n[topics.t]", dir))
		r.start(name, "--config", filepath.Join(dir, "vowq.toml"))
	}
	r.awaitWhole()
	return r
}

func (r *rotation) write(node, file, text string) {
	check(r.t, os.WriteFile(filepath.Join(r.dirs[node], file), []byte(text+"\n"), 0o600))
}

// step changes one file on each node in turn, and lets every client work in between.
func (r *rotation) step(file, text string) {
	for name, node := range r.nodes {
		before := strings.Count(node.Log(), "msg=reloaded")
		r.write(name, file, text)
		node.Signal(syscall.SIGHUP)
		await(r.t, "a reload", func() bool { return strings.Count(node.Log(), "msg=reloaded") > before })
		r.awaitRounds()
	}
}

func (r *rotation) awaitRounds() {
	r.mu.Lock()
	for client := range r.rounds {
		r.rounds[client] = 0
	}
	r.mu.Unlock()
	await(r.t, "every client", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, rounds := range r.rounds {
			if rounds < 2 {
				return false
			}
		}
		return true
	})
}

func nsqProducer(node *harness.Broker, token string) *nsq.Producer {
	config := nsq.NewConfig()
	config.AuthSecret, config.DialTimeout, config.WriteTimeout = token, patience, patience
	producer, _ := nsq.NewProducer(node.NSQTCP, config) // it fails only for a bad config
	producer.SetLogger(nil, nsq.LogLevelError)
	return producer
}

func shopSQS(t *testing.T, node *harness.Broker, secret string) *sqs.Client {
	options := sqsClient(t, node, 1).Options()
	options.Credentials = credentials.NewStaticCredentialsProvider("shop", secret, "")
	return sqs.New(options)
}

func (r *rotation) startLoad() (stop func()) {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	var running sync.WaitGroup
	for name, node := range r.nodes {
		lasting := nsqProducer(node, key)
		r.t.Cleanup(lasting.Stop)
		signers := map[string]*sqs.Client{"hush-old": shopSQS(r.t, node, "hush-old"), "hush-new": shopSQS(r.t, node, "hush-new")}
		for front, round := range map[string]func(secret string) error{
			"native": func(secret string) error {
				for _, path := range []string{"messages", "receive?wait=0.01&max=10&visibility=1h"} {
					if code, reply := call("POST", node.URL+"/v1/queues/q/"+path, "", "Authorization", "Bearer shop:"+secret); code != http.StatusOK {
						return errors.New(reply)
					}
				}
				return nil
			},
			"SQS": func(secret string) error {
				_, err := signers[secret].SendMessage(r.t.Context(), &sqs.SendMessageInput{QueueUrl: aws.String(node.URL + "/000000000000/q"), MessageBody: &name})
				return err
			},
			"NSQ": func(secret string) error {
				fresh := nsqProducer(node, "shop:"+secret) // through a follower, it needs a new link between the nodes
				defer fresh.Stop()
				return errors.Join(fresh.Publish("t", []byte("x")), lasting.Publish("t", []byte("x")))
			},
		} {
			client := front + " on " + name
			r.mu.Lock()
			r.rounds[client] = 0
			r.mu.Unlock()
			running.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
					r.using.RLock()
					err := round(r.secret)
					r.using.RUnlock()
					r.mu.Lock()
					if r.rounds[client]++; err != nil && len(r.failures) < 10 {
						r.failures = append(r.failures, fmt.Errorf("%s: %w", client, err))
					}
					r.mu.Unlock()
				}
			})
		}
	}
	stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(stop)
	return stop
}

func (r *rotation) term() string {
	_, reply := call("GET", r.nodes[r.awaitWhole()].URL+"/v1/cluster", "")
	return regexp.MustCompile(`"term":\d+`).FindString(reply)
}

// The steps are those of the manual.
func TestSecretsAreRotatedUnderLoadWithNoFailedCall(t *testing.T) {
	var r *rotation
	// A starved machine can cause an election, which fails calls. A reload that caused one would do so each time.
	for try, elected := 1, true; elected; try++ {
		r = startRotation(t)
		term, stop := r.term(), r.startLoad()
		r.awaitRounds()
		r.step("shop.secret", "hush-new\nalso hush-old")
		r.using.Lock()
		r.secret = "hush-new"
		r.using.Unlock()
		r.step("shop.secret", "hush-new")
		r.step("peer.secret", oldPeerSecret+"\nalso "+newPeerSecret)
		r.step("peer.secret", newPeerSecret+"\nalso "+oldPeerSecret)
		r.step("peer.secret", newPeerSecret)
		stop()
		if elected = r.term() != term; elected && try == 3 {
			t.Fatal("each rotation came with an election")
		}
		if elected {
			t.Log("an election came in between")
		}
	}
	check(t, errors.Join(r.failures...))
	for name, node := range r.nodes {
		if strings.Contains(node.Log(), "removed peer secret") {
			t.Errorf("node %s has closed links:\n%s", name, node.Log())
		}
	}

	follower := r.follower()
	if code, _ := call("GET", follower.URL+"/v1/queues", "", "Authorization", "Bearer shop:hush-old"); code != http.StatusUnauthorized {
		t.Errorf("the old secret gets %d", code)
	}
	_, err := shopSQS(t, follower, "hush-old").ListQueues(t.Context(), &sqs.ListQueuesInput{})
	wantText(t, fmt.Sprint(err), "SignatureDoesNotMatch")
	follower.Stop() // it has only the new peer secret when it is back
	follower.Restart()
	r.awaitWhole()

	t.Run("a removed key ends what a follower has passed on", func(t *testing.T) { removeKeyInUse(t, r) })
	t.Run("a change through a follower is logged once", func(t *testing.T) { changeThroughFollower(t, r) })
	for name, node := range r.nodes {
		if strings.Contains(node.Log(), "hush") {
			t.Errorf("node %s has logged a secret", name)
		}
	}
}

func removeKeyInUse(t *testing.T, r *rotation) {
	follower := r.follower()
	call("PUT", follower.URL+"/v1/queues/empty", "")
	config := nsq.NewConfig()
	config.AuthSecret, config.LookupdPollInterval = "shop:hush-new", time.Minute
	consumer, err := nsq.NewConsumer("quiet", "c", config)
	check(t, err)
	consumer.SetLogger(nil, nsq.LogLevelError)
	consumer.AddHandler(nsq.HandlerFunc(func(*nsq.Message) error { return nil }))
	check(t, consumer.ConnectToNSQD(follower.NSQTCP))
	defer consumer.Stop()
	polled, client := make(chan error, 1), shopSQS(t, follower, "hush-new")
	go func() {
		_, err := client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: aws.String(follower.URL + "/000000000000/empty"), WaitTimeSeconds: 20})
		polled <- err
	}()
	await(t, "both to wait", func() bool {
		_, queues := call("GET", follower.URL+"/v1/queues", "")
		return strings.Count(queues, `"receivers":1`) == 2
	})
	leader := r.awaitWhole()
	r.write(leader, "shop.secret", "hush-third")
	r.nodes[leader].Signal(syscall.SIGHUP)
	wantText(t, fmt.Sprint(<-polled), "this key has been removed")
	await(t, "the consumer to be dropped", func() bool { return consumer.Stats().Connections == 0 })
}

func changeThroughFollower(t *testing.T, r *rotation) {
	follower := r.follower()
	var local string
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err == nil {
			local = conn.LocalAddr().String()
		}
		return conn, err
	}}}
	wantOnce := func(line string) {
		t.Helper()
		line += " messages=0 key=" + keyID + " from=" + local + " via="
		count := func() (n int) {
			for _, node := range r.nodes {
				n += strings.Count(node.Log(), line)
			}
			return n
		}
		if await(t, line, func() bool { return count() > 0 }); count() != 1 {
			t.Errorf("%s is logged %d times", line, count())
		}
	}
	change := func(method, url, body, line string) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
		check(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + key}, "Vowq-Client": {"192.0.2.1:1"}, "X-Forwarded-For": {"192.0.2.1"}}
		response, err := client.Do(request)
		check(t, err)
		if check(t, response.Body.Close()); response.StatusCode >= 300 {
			t.Fatalf("%s %s: %s", method, url, response.Status)
		}
		wantOnce(line)
	}
	change("POST", follower.URL+"/v1/queues/empty/purge", "", "action=purge queue=empty")
	change("POST", "http://"+follower.NSQHTTP+"/channel/empty?topic=quiet&channel=c", "", "action=purge queue=quiet:c")
	_, err := sqsClient(t, follower, 1).DeleteQueue(t.Context(), &sqs.DeleteQueueInput{QueueUrl: aws.String(follower.URL + "/000000000000/empty")},
		func(o *sqs.Options) { o.HTTPClient = client })
	check(t, err)
	wantOnce("action=delete queue=empty")
	address := harness.Address(t)
	change("PUT", follower.URL+"/v1/cluster/members/d", `{"address": "`+address+`"}`, "action=add node=d address="+address)
	change("DELETE", follower.URL+"/v1/cluster/members/d", "", "action=remove node=d")
	change("POST", follower.URL+"/v1/cluster/transfer", "", `action="transfer leadership"`)
}
