package transport

import (
	"crypto/tls"
	"errors"
	"net"
	"testing"
)

// shake reports whether two ends accept each other.
func shake(t *testing.T, client, server *tls.Config) bool {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	served := make(chan error)
	go func() {
		conn, err := l.Accept()
		if err == nil {
			defer conn.Close()
			err = tls.Server(conn, server).Handshake()
		}
		served <- err
	}()
	conn, err := tls.Dial("tcp", l.Addr().String(), client)
	if err == nil {
		defer HangUp(conn)
	}
	return errors.Join(err, <-served) == nil
}

func TestNeighbouringStepsOfARotationAcceptEachOther(t *testing.T) {
	var steps []*tls.Config
	for _, secrets := range []string{"old", "old new", "new old", "new"} {
		var end TCP
		if err := end.SetSecrets(splitSecrets(secrets)); err != nil {
			t.Fatal(err)
		}
		steps = append(steps, end.tls.Load())
	}
	for i := range steps {
		for j := range steps {
			if got, want := shake(t, steps[i], steps[j]), max(i-j, j-i) <= 1; got != want {
				t.Errorf("step %d calls step %d: accepted is %v", i, j, got)
			}
		}
	}
}
