package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// translateNSQD returns the flags of serve that nsqd's arguments come to.
func translateNSQD(t *testing.T, config, args string) (serve *pflag.FlagSet, notices string, err error) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("nsqd.cfg", []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	serve = newServeCommand().Flags()
	settings, err := parseNSQDArguments(serve, strings.Fields(args))
	if err == nil {
		err = settings.addConfigFile(serve)
	}
	if err == nil {
		err = settings.applyTo(serve, &said)
	}
	return serve, said.String(), err
}

func TestNSQDSettingsReachServe(t *testing.T) {
	config := "\uFEFF" + strings.Join([]string{
		`id = 7`, `msg_timeout = 2500`, `max_req_timeout = "2h"`, `max_msg_size = 100`, `tls_required = false`, `tls_min_version = ""`,
		`nsqlookupd_tcp_addresses = ["a:1", "b:2"]`, `auth_http_addresses = "c:3,d:4"`, `log_level = "fatal"`, `deflate = false`,
	}, "\r\n")
	serve, notices, err := translateNSQD(t, config,
		"-config nsqd.cfg -tcp-address=127.0.0.1:1 --data-path new --max-msg-size 200 -tls-required --snappy=false "+
			"--mem-queue-size=0 -sync-every 1 -verbose --tls-cert c.pem --http 127.0.0.1:2 --http-address=")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"nsq-tcp": "127.0.0.1:1", "nsq-http": "", "nsq-https": "0.0.0.0:4152", "http": "127.0.0.1:2", "data": "new", "config": "",
		"nsq-msg-timeout": "2.5s", "nsq-max-req-timeout": "2h0m0s", "nsq-max-msg-size": "200", "log-level": "ERROR",
		"nsq-tls-required": "true", "nsq-tls-cert": "c.pem", "tls-cert": "", "nsq-snappy": "false", "nsq-deflate": "false",
		"nsq-lookupd-tcp-address": "[a:1,b:2]", "nsq-auth-http-address": "[c:3,d:4]",
	} {
		if got := serve.Lookup(name).Value.String(); got != want {
			t.Errorf("--%s is %q, want %q", name, got, want)
		}
	}
	for _, name := range []string{"mem-queue-size", "sync-every", "node-id", "verbose"} {
		if !strings.Contains(notices, "--"+name+" no longer matters") {
			t.Errorf("nothing about --%s in\n%s", name, notices)
		}
	}
}

func TestNSQDMistakesAreNamed(t *testing.T) {
	for _, test := range []struct{ config, args, want string }{
		{"", "--no-such-flag", "not defined: -no-such-flag"},
		{"", "--msg-timeout soon", "--msg-timeout"},
		{"", "--snappy false", `"false" is not a flag`},
		{"", "--config missing.cfg", "missing.cfg"},
		{"snappy = true\nsnappy ==", "--config nsqd.cfg", "nsqd.cfg:2"},
		{"msg_timout = 1", "--config nsqd.cfg", `no setting "msg_timout"`},
	} {
		if _, _, err := translateNSQD(t, test.config, test.args); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.args, err, test.want)
		}
	}
}
