package server

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/budget"
)

func TestPastTheBudgetTheOldestSlowClientIsCutOff(t *testing.T) {
	const size = 32 << 20 // more than the kernel buffers
	for _, slowAt := range []string{"/sending", "/reading"} {
		holding, ended := make(chan bool, 1), make(chan error, 1)
		b := &budget.Budget{Limit: size + size/2}
		server := httptest.NewServer(meter(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, err := io.CopyN(io.Discard, r.Body, size)
			switch r.URL.Path {
			case "/sending":
				holding <- true
				_, err = r.Body.Read(make([]byte, 1))
			case "/reading":
				_, err = w.Write(make([]byte, size))
			default:
				fmt.Fprint(w, err)
				return
			}
			ended <- err
		})))
		slow := must(net.Dial("tcp", server.Listener.Addr().String()))
		if slowAt == "/sending" {
			must(fmt.Fprintf(slow, "POST /sending HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s", size+1, make([]byte, size)))
			<-holding
		} else {
			must(io.WriteString(slow, "GET /reading HTTP/1.1\r\nHost: x\r\n\r\n"))
			must(slow.Read(make([]byte, 1)))
		}
		if _, answer := fetch(t, "POST", server.URL, strings.Repeat("x", size)); answer != "<nil>" {
			t.Errorf("the newcomer got %s", answer)
		}
		if err := <-ended; !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the one slow at %s got %v", slowAt, err)
		}
		slow.Close()
		if server.Close(); b.Used() != 0 || b.CutOffs() != 1 {
			t.Errorf("%d bytes are still counted, and %d were cut off", b.Used(), b.CutOffs())
		}
	}
}
