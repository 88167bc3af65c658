package cli

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/config"
	"github.com/vowq/vowq/internal/server"
	"github.com/vowq/vowq/internal/textfile"
)

const (
	adminKeyVariable  = "VOWQ_ADMIN_KEY"
	clientKeyVariable = "VOWQ_KEY"
)

// defaultAddress is on loopback, except in the image, where that would be out of
// reach. The image's variable changes a default and sets no flag, so that it yields
// to the config file and to the defaults of `vowq nsqd`.
func defaultAddress(port string) string {
	return net.JoinHostPort(cmp.Or(os.Getenv("VOWQ_DEFAULT_HOST"), "127.0.0.1"), port)
}

// serveOptions are the flags of serve, before the files that they name are read.
type serveOptions struct {
	server.Config
	file            string
	keys            []string
	keyFile         string
	tlsCert, tlsKey string
	logLevel        slog.Level
	logJSON         bool
	secretFiles     []string // of the config file's keys

	// fromNSQD, if set, fills the flags from nsqd's arguments and file.
	fromNSQD func(flags *pflag.FlagSet, endings textfile.Endings, notices io.Writer) error
}

func (o *serveOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.file, "config", "", "TOML `file` with flags, keys, queues and topics")
	flags.StringVar(&o.Data, "data", "./vowq-data", "`directory` that holds the queues")
	flags.StringVar(&o.HTTP, "http", defaultAddress("9324"), "`address` for SQS, SNS, the native API, the console and metrics")
	flags.Var(&o.PublicURL, "public-url", "`URL` at which clients reach that address through a proxy, with its path if it has one")
	flags.StringArrayVar(&o.keys, "key", nil, "access key with every right, as `ID:SECRET`; repeatable (variable "+adminKeyVariable+")")
	flags.StringVar(&o.keyFile, "key-file", "", "`file` with one such key on each line")
	flags.BoolVar(&o.Open, "open", false, "with no key, listen beyond loopback and let anyone do everything")
	flags.StringSliceVar(&o.AllowHosts, "allow-host", nil, "with no key, answer to this public host `name` too; repeatable")
	flags.Var((*prefixList)(&o.Push.Allow), "push-allow", "let push dial these private addresses, such as 10.0.0.0/8 or 127.0.0.1; repeatable")
	flags.StringVar(&o.tlsCert, "tls-cert", "", "PEM `file` with the certificate; puts every port behind TLS")
	flags.StringVar(&o.tlsKey, "tls-key", "", "PEM `file` with the certificate's private key")
	flags.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "lowest `level` to log: debug, info, warn or error")
	flags.BoolVar(&o.logJSON, "log-json", false, "log JSON instead of key=value")
	addSQSFlags(flags, &o.SQS)
	addNSQFlags(flags, &o.NSQ)
	addClusterFlags(flags, &o.Cluster)
}

// resolve fills in what the flags left open, and reads the files.
func (o *serveOptions) resolve(flags *pflag.FlagSet, log io.Writer) error {
	asNSQD := o.fromNSQD != nil
	if asNSQD {
		if err := o.fromNSQD(flags, o.Endings, log); err != nil {
			return err
		}
	}
	if err := flagsFromEnvironment(flags); err != nil {
		return err
	}
	if o.file != "" {
		file, err := config.Reader{Endings: o.Endings}.Read(o.file, flags)
		if err != nil {
			return err
		}
		o.Keys, o.Declared, o.Schedules, o.secretFiles = file.Keys, file.Declared, file.Schedules, file.SecretFiles
	}
	o.NSQ.Open = asNSQD
	nsqdDir := o.Data
	if asNSQD && !flags.Changed("data") {
		nsqdDir = "." // nsqd's default
	}
	if err := checkNoNSQDData(nsqdDir, o.Data); err != nil {
		return err
	}
	level := new(slog.LevelVar) // NSQ's HTTP API can change it
	level.Set(o.logLevel)
	o.NSQ.Options.LogLevel = level
	if logging := (&slog.HandlerOptions{Level: level}); o.logJSON {
		o.Logger = slog.New(slog.NewJSONHandler(log, logging))
	} else {
		o.Logger = slog.New(slog.NewTextHandler(log, logging))
	}
	if err := cmp.Or(o.readKeys(), o.readCertificate()); err != nil {
		return err
	}
	if len(o.Keys) == 0 && os.Getenv(clientKeyVariable) != "" {
		return fmt.Errorf("%s is a client's key, and the broker has none of its own: "+
			"give it one with %s, --key or --key-file, or unset %[1]s to run with no key", clientKeyVariable, adminKeyVariable)
	}
	return nil
}

func (o *serveOptions) warnOfExposedSecrets(logger *slog.Logger) {
	for _, path := range append(o.secretFiles, o.keyFile, o.tlsKey, o.NSQ.TLS.Key) {
		if err := auth.CheckPrivate(path); errors.Is(err, auth.ErrExposed) {
			logger.Warn("a secret is not private", "error", err)
		}
	}
}

// flagsFromEnvironment gives each flag that was not set its variable's value.
func flagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		name := "VOWQ_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if name == clientKeyVariable {
			name = adminKeyVariable
		}
		if value := os.Getenv(name); value != "" && !f.Changed {
			if problem := flags.Set(f.Name, value); problem != nil {
				err = cmp.Or(err, fmt.Errorf("%s: %w", name, problem))
			}
		}
	})
	return err
}

func (o *serveOptions) readKeys() error {
	for _, text := range o.keys {
		key, ok := config.ParseKey(text)
		if !ok {
			return errors.New("--key takes ID:SECRET, and so does " + adminKeyVariable)
		}
		o.Keys = append(o.Keys, key)
	}
	if o.keyFile == "" {
		return nil
	}
	keys, err := config.Reader{Endings: o.Endings}.ReadKeys(o.keyFile)
	o.Keys = append(o.Keys, keys...)
	return err
}

func (o *serveOptions) readCertificate() error {
	if (o.tlsCert == "") != (o.tlsKey == "") {
		return errors.New("--tls-cert and --tls-key are given together")
	}
	if o.tlsCert == "" {
		return nil
	}
	certificate, err := server.LoadCertificate(o.tlsCert, o.tlsKey)
	if err != nil {
		return fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	o.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return nil
}
