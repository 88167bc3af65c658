// Package aws drives the real binary with AWS's own clients. Each broker has a
// key, so every call also proves that its client's signature is understood.
package aws

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/vowq/vowq/compat/harness"
)

const (
	keyID  = "compat"
	secret = "not/a+secret"
	region = "us-east-1"

	// patience bounds a client's whole run on a busy machine.
	patience = 4 * time.Minute

	// awkward holds what JSON, XML and forms each have to escape.
	awkward = " <a b=\"c\">&amp;]]>\r\n\t+%20;\\u0041 é😀 "
)

func start(t *testing.T) *harness.Broker {
	t.Helper()
	return harness.Start(t, "--key", keyID+":"+secret)
}

func sdkConfig(b *harness.Broker) aws.Config {
	return aws.Config{Region: region, BaseEndpoint: &b.URL, Credentials: credentials.NewStaticCredentialsProvider(keyID, secret, "")}
}

func newQueue(t *testing.T, client *sqs.Client, name string, attributes map[string]string) *string {
	t.Helper()
	created, err := client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes})
	check(t, err)
	return created.QueueUrl
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// command prepares a client that knows of the broker and of nothing else: not
// the user's AWS files, a proxy or a metadata service.
func command(t *testing.T, b *harness.Broker, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LANG=C.UTF-8", "PYTHONDONTWRITEBYTECODE=1",
		"AWS_ACCESS_KEY_ID=" + keyID, "AWS_SECRET_ACCESS_KEY=" + secret, "AWS_REGION=" + region, "AWS_DEFAULT_REGION=" + region,
		"AWS_ENDPOINT_URL=" + b.URL, "AWS_EC2_METADATA_DISABLED=true", "AWS_PAGER=",
	}
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, printed)
	}
	return printed
}
