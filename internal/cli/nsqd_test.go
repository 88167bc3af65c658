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
	settings, err := parseNSQDArguments(serve, strings.Fields(args), &said)
	if err == nil {
		err = settings.addConfigFile(serve, nil)
	}
	if err == nil {
		err = settings.applyTo(serve)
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
	for _, name := range []string{"--mem-queue-size", "--sync-every", "id in nsqd.cfg", "--verbose"} {
		if !strings.Contains(notices, name+" no longer matters") {
			t.Errorf("nothing about %s in\n%s", name, notices)
		}
	}
}

func TestNSQDMistakesAreNamed(t *testing.T) {
	for _, test := range []struct{ config, args, want string }{
		{"", "--no-such-flag", "not defined: -no-such-flag"},
		{"", "--msg-timeout soon", "--msg-timeout"},
		{"", "--snappy false --key a:b", `"false" is not a flag`},
		{"", "--config missing.cfg", "missing.cfg"},
		{"snappy = true\nsnappy ==", "--config nsqd.cfg", "nsqd.cfg:2"},
		{"msg_timeout = 'soon'", "--config nsqd.cfg", "msg_timeout in nsqd.cfg: "},
		{"key-file = 'keys'", "--config nsqd.cfg", "key-file is written key_file"},
	} {
		if _, _, err := translateNSQD(t, test.config, test.args); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.args, err, test.want)
		}
	}
}

func TestAMisspeltKeyCannotOpenAPortOrLeaveMessagesBehind(t *testing.T) {
	for config, proper := range map[string]string{
		"tls-required = true":                       "tls_required",
		"tls-required = true\ntls_required = false": "tls_required",
		"tls-cert = 'c.pem'":                        "tls_cert",
		"tls-client-auth-policy = 'require-verify'": "tls_client_auth_policy",
		"tls-root-ca-file = 'ca.pem'":               "tls_root_ca_file",
		"tls-min-version = 'tls1.3'":                "tls_min_version",
		"auth-http-address = 'a:1'":                 "auth_http_addresses",
		"auth_http_address = ['a:1']":               "auth_http_addresses",
		"tcp-address = '127.0.0.1:4150'":            "tcp_address",
		"http-address = ''":                         "http_address",
		"https-address = 'off'":                     "https_address",
		"data-path = '/var/lib/vowq'":               "data_path",
	} {
		if _, _, err := translateNSQD(t, config, "--config nsqd.cfg"); err == nil || !strings.Contains(err.Error(), "write it as "+proper+",") {
			t.Errorf("%s: got %v", config, err)
		}
	}
	// These would make no difference if they were read.
	for config, args := range map[string]string{
		"tls-required = false":                                     "",
		"tls-required = true\ntls_required = true":                 "",
		"tcp-address = '0.0.0.0:4150'":                             "",
		"auth-http-address = []":                                   "",
		"auth_http_address = 'a:1'\nauth_http_addresses = ['a:1']": "",
		"data-path = 'old'":                                        "--data-path new",
	} {
		if _, notices, err := translateNSQD(t, config, "--config nsqd.cfg "+args); err != nil || !strings.Contains(notices, "changes nothing") {
			t.Errorf("%s: got %v and %q", config, err, notices)
		}
	}
}

func TestWhatNSQDStartsWithIsTaken(t *testing.T) {
	for _, test := range []struct{ config, args, flag, want, notice string }{
		{"max-req-timeout = '4h'\nmax_req_timeout = '2h'", "", "nsq-max-req-timeout", "2h0m0s", `"max-req-timeout" changes nothing, as in nsqd: the key is max_req_timeout`},
		{"max-req-timeout = '4h'", "", "nsq-max-req-timeout", "1h0m0s", `"max-req-timeout" changes nothing`},
		{"log-level = 'debug'", "", "log-level", "INFO", `"log-level" changes nothing`},
		{"lookupd_tcp_address = 'a:1'", "", "nsq-lookupd-tcp-address", "[]", "the key is nsqlookupd_tcp_addresses"},
		{"Msg_Timeout = 1\n[section]\nmsg_timeout = 1", "", "nsq-msg-timeout", "1m0s", `"Msg_Timeout" changes nothing: nsqd has no such key`},
		{"max_message_size = 2000000", "", "nsq-max-msg-size", "2000000", ""},
		{"max_message_size = 2\nmax_msg_size = 3", "", "nsq-max-msg-size", "3", ""},
		{"e2e_processing_latency_percentiles = [1.0, 0.99]", "", "nsq-e2e-processing-latency-percentile", "[1.000000,0.990000]", ""},
		{"e2e_processing_latency_percentiles = '1.0, 0.99'", "", "nsq-e2e-processing-latency-percentile", "[1.000000,0.990000]", ""},
		{"", "-e2e-processing-latency-percentile 1,.5 -e2e-processing-latency-percentile .9", "nsq-e2e-processing-latency-percentile", "[1.000000,0.500000,0.900000]", ""},
		{"", "--tcp-address nsqd.sock", "nsq-tcp", "./nsqd.sock", ""},
		{"", "--http-address /run/nsqd.sock", "nsq-http", "/run/nsqd.sock", ""},
		{"", "--max-channel-consumers=-1", "nsq-max-channel-consumers", "0", "--max-channel-consumers is negative"},
		{"msg_timeout = -1", "", "nsq-msg-timeout", "1m0s", "msg_timeout in nsqd.cfg is negative"},
		{"", "--lookupd-tcp-address a --lookupd-tcp-address b:1", "nsq-lookupd-tcp-address", "[b:1]", `"a" is left out`},
		{"", "--tls-client-auth-policy none", "nsq-tls-required", "true", "need TLS but no certificate"},
		{"", "--version=false --snappy false", "nsq-snappy", "true", `"false" changes nothing`},
	} {
		serve, notices, err := translateNSQD(t, test.config, "--config nsqd.cfg "+test.args)
		if got := serve.Lookup(test.flag).Value.String(); err != nil || got != test.want || !strings.Contains(notices, test.notice) {
			t.Errorf("%s%s: --%s is %q, with %q and %v", test.config, test.args, test.flag, got, notices, err)
		}
	}
}

func TestNSQDErrorsNameWhatTheUserGave(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("nsqd.cfg", []byte("http_address = 'missing/s'"), 0o600); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"--tcp-address missing/s":          "with --tcp-address)",
		"--nsq-tcp missing/s":              "with --nsq-tcp)",
		"--tcp-address= --config nsqd.cfg": "with http_address in nsqd.cfg)",
		"--max-deflate-level 10":           "--max-deflate-level is 1 to 9",
		"--tls-cert c.pem":                 "--tls-cert and --tls-key are given together",
	} {
		cmd := newNSQDCommand()
		cmd.SetContext(t.Context())
		if err := runNSQD(cmd, strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
