package aws

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/compat/harness"
)

// startPair returns a cluster of two, once both of its nodes serve.
func startPair(t *testing.T, flags ...string) (leader, follower *harness.Broker) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "peer-secret")
	check(t, os.WriteFile(file, []byte("a secret that only the nodes know"), 0o600))
	flags = append(flags, "--key", keyID+":"+secret, "--peer-secret-file", file, "--peers", "a="+harness.Address(t)+",b="+harness.Address(t))
	nodes := map[string]*harness.Broker{}
	for _, name := range []string{"a", "b"} {
		nodes[name] = harness.Start(t, slices.Concat(flags, []string{"--node", name})...)
	}
	leaderOf := func(node *harness.Broker) string { // or nothing, unless the node is ready
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, node.URL+"/v1/cluster", nil)
		check(t, err)
		request.Header.Set("Authorization", "Bearer "+keyID+":"+secret)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			t.Fatal(response.Status)
		}
		var status struct {
			Leader string
			Ready  bool
		}
		if check(t, json.NewDecoder(response.Body).Decode(&status)); !status.Ready {
			return ""
		}
		return status.Leader
	}
	for began := time.Now(); time.Since(began) < patience; time.Sleep(20 * time.Millisecond) {
		switch leaderOf(nodes["a"]) + leaderOf(nodes["b"]) {
		case "aa":
			return nodes["a"], nodes["b"]
		case "bb":
			return nodes["b"], nodes["a"]
		}
	}
	t.Fatal("the cluster did not form")
	return nil, nil
}

// listQueues signs all of the headers in signed, and sends those in sent. It
// writes the bytes itself, since net/http and the SDKs tidy up these very headers.
func listQueues(t *testing.T, b *harness.Broker, signed, sent []string) (status int, answer string) {
	t.Helper()
	host, stamp, body := strings.TrimPrefix(b.URL, "http://"), time.Now().UTC().Format("20060102T150405Z"), "{}"
	common := []string{"Host: " + host, "X-Amz-Date: " + stamp, "X-Amz-Target: AmazonSQS.ListQueues"}
	values := map[string][]string{}
	for _, line := range slices.Concat(common, signed) {
		name, value, _ := strings.Cut(line, ": ")
		values[strings.ToLower(name)] = append(values[strings.ToLower(name)], value)
	}
	names, canonical := slices.Sorted(maps.Keys(values)), []string{"POST", "/", ""}
	for _, name := range names {
		canonical = append(canonical, name+":"+strings.Join(values[name], ","))
	}
	canonical = append(canonical, "", strings.Join(names, ";"), fmt.Sprintf("%x", sha256.Sum256([]byte(body))))
	scope, digest := stamp[:8]+"/"+region+"/sqs/aws4_request", []byte("AWS4"+secret)
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", stamp, scope, sha256.Sum256([]byte(strings.Join(canonical, "\n"))))
	for _, part := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, digest)
		mac.Write([]byte(part))
		digest = mac.Sum(nil)
	}
	head := slices.Concat([]string{"POST / HTTP/1.1"}, common, sent, []string{
		fmt.Sprintf("Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%x", keyID, scope, strings.Join(names, ";"), digest),
	})
	if values["transfer-encoding"] != nil {
		body = "2\r\n{}\r\n0\r\n\r\n"
	} else if values["content-length"] == nil {
		head = append(head, "Content-Length: 2")
	}
	conn, err := net.Dial("tcp", host)
	check(t, err)
	defer conn.Close()
	check(t, conn.SetDeadline(time.Now().Add(patience)))
	_, err = io.WriteString(conn, strings.Join(head, "\r\n")+"\r\n\r\n"+body)
	check(t, err)
	for answers := bufio.NewReader(conn); ; {
		response, err := http.ReadResponse(answers, nil)
		check(t, err)
		text, err := io.ReadAll(response.Body)
		check(t, err)
		if check(t, response.Body.Close()); response.StatusCode != http.StatusContinue {
			return response.StatusCode, string(text)
		}
	}
}

func TestAFollowerTakesEveryHeaderThatALeaderTakesSigned(t *testing.T) {
	t.Parallel()
	leader, follower := startPair(t)
	for _, headers := range [][]string{
		{"Expect: 100-continue"},
		{"Connection: close"},
		{"Connection: Keep-Alive", "Keep-Alive: timeout=5"},
		{"Connection: X-Note, X-Amz-Target, Authorization", "X-Note: for one hop"},
		{"Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABk"}, // as Java's client sends
		{"Proxy-Connection: keep-alive", "Proxy-Authorization: Basic eDp5", "Proxy-Authenticate: Basic"},
		{"TE: trailers, deflate", "Trailer: X-Note"},
		{"Transfer-Encoding: chunked"},
		{"Content-Length: 2"},
		{"Content-Length: 002"},
		{"Cookie: a=1;b=2", "Cookie: c=3"},
		{"User-Agent: one", "User-Agent: two"},
		{"User-Agent: ", "Accept-Encoding: identity", "X-Empty: "},
		{"Forwarded: for=a", "X-Forwarded-For: b", "X-Forwarded-Host: c", "X-Forwarded-Proto: d"},
		{"Vowq-Entrance: nsq", "Vowq-Client: a", "Vowq-Secure: true", "Vowq-Was-Host: b", "Vowq-Was-X-Note: c", "X-Note: d"},
	} {
		for name, node := range map[string]*harness.Broker{"leader": leader, "follower": follower} {
			if status, answer := listQueues(t, node, headers, headers); status != http.StatusOK {
				t.Errorf("%q at the %s: %d %s", headers, name, status, answer)
			}
		}
	}
	for _, sent := range [][]string{nil, {"Connection: keep-alive"}, {"Vowq-Was-Connection: close"}} {
		if status, answer := listQueues(t, follower, []string{"Connection: close"}, sent); !strings.Contains(answer, "does not match") {
			t.Errorf("%q in the place of a signed header: %d %s", sent, status, answer)
		}
	}
}
