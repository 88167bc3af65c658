package upgrade

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

// stock leaves messages in every state in queues whose names start with era, and
// returns the receipt of one that is held.
func stock(t *testing.T, client *vowq.Client, era string) (receipt string) {
	ctx := t.Context()
	create(t, client, era+"dead", vowq.Settings{})
	orders := create(t, client, era+"orders", vowq.Settings{Visibility: time.Hour, KeyWindow: time.Hour, Tags: map[string]string{"team": "shop"}})
	check(t, orders.Delete(ctx, hold(t, orders, vowq.Message{Body: []byte("deleted")}).Receipt))
	check(t, orders.Release(ctx, hold(t, orders, vowq.Message{Body: []byte("released")}).Receipt, time.Hour, "provider down"))
	receipt = hold(t, orders, vowq.Message{Body: []byte("held"), Key: "order-1"}).Receipt
	_, err := orders.SendBatch(ctx, []vowq.Message{
		{Body: []byte("ready \x00\xff"), Attributes: map[string]string{"trace": "1"}},
		{Body: []byte("delayed"), Delay: 48 * time.Hour},
		{Body: []byte("a tenant's"), Group: "tenant"},
	})
	check(t, err)
	ledger := create(t, client, era+"ledger", vowq.Settings{FIFO: true, Visibility: time.Hour})
	hold(t, ledger, vowq.Message{Body: []byte("first"), Group: "ann"})
	_, err = ledger.Send(ctx, vowq.Message{Body: []byte("second"), Group: "ann"})
	check(t, err)
	mail := create(t, client, era+"mail", vowq.Settings{MaxAttempts: 1, DeadLetter: era + "dead"})
	check(t, mail.Release(ctx, hold(t, mail, vowq.Message{Body: []byte("dead letter")}).Receipt, 0, "bad address"))
	await(t, "the dead letter", func() bool {
		_, _ = mail.Receive(ctx, vowq.ReceiveOptions{}) // the old release moves it at the next receive
		info, err := client.Queue(era + "dead").Info(ctx)
		return err == nil && info.Ready == 1
	})
	return receipt
}

// inventory lists what stock has left.
func inventory(t *testing.T, client *vowq.Client, eras ...string) string {
	var out strings.Builder
	for _, era := range eras {
		for _, name := range []string{"dead", "orders", "ledger", "mail"} {
			q := client.Queue(era + name)
			info, err := q.Info(t.Context())
			check(t, err)
			fmt.Fprintf(&out, "%s %+v ready=%d held=%d delayed=%d\n", q.Name(), info.Settings, info.Ready, info.InFlight, info.Delayed)
			messages, err := q.Peek(t.Context(), 100)
			check(t, err)
			for _, m := range messages {
				fmt.Fprintf(&out, "  %s %q %v %q %q %d %q %q\n", m.ID, m.Body, m.Attributes, m.Key, m.Group, m.Attempts, m.LastError, m.Source)
			}
		}
	}
	return out.String()
}

func wantInventory(t *testing.T, client *vowq.Client, want string, eras ...string) {
	t.Helper()
	if got := inventory(t, client, eras...); got != want {
		t.Fatalf("the broker holds\n%s\nin place of\n%s", got, want)
	}
}

func TestALoneBrokersDirectoryOpensWholeAndIsThenRefusedByTheOldRelease(t *testing.T) {
	old, current := oldRelease(t), harness.Binary(t)
	b := harness.StartProgram(t, old)
	client := connect(t, b.URL)
	eras := []string{"checkpoint-", "log-"}
	receipts := []string{stock(t, client, eras[0])}
	b.Stop()
	b.Restart()
	receipts = append(receipts, stock(t, client, eras[1]))
	want := inventory(t, client, eras...)
	wantText(t, want, `"dead letter"`, `"provider down"`, `"second"`)
	oldBackup := filepath.Join(t.TempDir(), "old.tar")
	run(t, true, old, "backup", "--url", b.URL, oldBackup)
	b.Kill()

	// Looking at a directory does not upgrade it.
	run(t, true, current, "check", b.Data)
	run(t, true, current, "repair", b.Data)
	run(t, true, old, "check", b.Data)

	b.Program = current
	b.Restart()
	wantInventory(t, client, want, eras...)
	if format := statusOf(b).Format; format != 2 {
		t.Fatalf("the format is %d", format)
	}
	newBackup := filepath.Join(t.TempDir(), "new.tar")
	run(t, true, current, "backup", "--url", b.URL, newBackup)
	for i, era := range eras {
		orders := client.Queue(era + "orders")
		check(t, orders.Delete(t.Context(), receipts[i]))
		if sent, err := orders.Send(t.Context(), vowq.Message{Body: []byte("again"), Key: "order-1"}); err != nil || !sent.Repeat {
			t.Fatalf("%s has forgotten its key: %v", orders.Name(), err)
		}
	}
	b.Kill()

	before := filesOf(t, b.Data)
	for _, args := range [][]string{serveArgs(t, b.Data), {"check", b.Data}, {"repair", b.Data}, {"restore", newBackup, filepath.Join(t.TempDir(), "d")}} {
		wantText(t, run(t, false, old, args...), refusal)
	}
	if !maps.Equal(before, filesOf(t, b.Data)) {
		t.Fatal("the old release changed the directory")
	}

	// A restore keeps the backup's format, so the way back is the backup from before.
	for backup, opener := range map[string]string{oldBackup: old, newBackup: current} {
		dir := filepath.Join(t.TempDir(), "restored")
		run(t, true, current, "restore", backup, dir)
		run(t, opener == old, old, "check", dir)
		wantInventory(t, connect(t, harness.StartProgram(t, opener, "--data", dir).URL), want, eras...)
	}

	// So does a repair, even when the file that held the number is lost.
	check(t, os.Remove(filepath.Join(b.Data, "meta")))
	run(t, true, current, "repair", b.Data)
	wantText(t, run(t, false, old, serveArgs(t, b.Data)...), refusal)
}
